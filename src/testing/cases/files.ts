import assert from "node:assert/strict";
import { ChannelError, type Fault } from "../../channel/index.ts";
import { newKey } from "../driver.ts";
import type { Cases } from "../harness.ts";
import { needing } from "./fallbacks.ts";
import { MARKUP } from "./text.ts";

/** Far more than any request holds. A higher limit is not tried in full. */
const MOST_BYTES_TRIED = 16 * 1024 * 1024;

const FILE = { name: "K7M2-change.diff", text: `-\tnaïve 日本語 👩‍💻\r\n+${MARKUP.join("\n+")}\n\n` };

const failing =
  (kind: Fault["kind"]) =>
  (error: unknown): boolean =>
    error instanceof ChannelError && error.fault.kind === kind;

export const fileCases: Cases = {
  "a file arrives unchanged in its thread, takes no effect, and can be deleted": needing(
    "files",
    async (harness, driver) => {
      const thread = harness.fake.addThread(harness.group);
      const { ref, seen } = await driver.upload(FILE, thread);
      assert.deepEqual({ ...seen().file }, FILE);
      assert.deepEqual(seen().effects, [], "the file's text took effect");

      await driver.connection.remove(ref);
      assert.deepEqual(harness.fake.messages(thread), []);
    },
  ),

  "a file of the declared size, up to 16 MiB, is accepted": needing("files", async (_harness, driver, { maxBytes }) => {
    const text = "é".padEnd(Math.min(maxBytes, MOST_BYTES_TRIED) - 1, "a line of text\n");
    const { seen } = await driver.upload({ name: "large.txt", text });
    assert.ok(seen().file?.text === text, "the file did not arrive whole");
  }),

  "an upload fails as a post does, and is not retried": needing("files", async ({ fake, group }, driver) => {
    const faults = [
      ["server-error", "transient"],
      ["refusal", "permanent"],
      ["rate-limit", "rate-limited"],
    ] as const;
    for (const [fault, kind] of faults) {
      fake.fail(fault, 1);
      await assert.rejects(driver.upload(FILE), failing(kind), `the fault "${fault}" must be reported as ${kind}`);
    }
    assert.deepEqual(fake.messages(group), []);
  }),

  "an upload that is repeated with its key leaves one file, where the platform has keys": needing(
    "files",
    async ({ fake, group }, driver) => {
      const options = { key: newKey() };
      await driver.upload(FILE, group, options);
      await driver.upload(FILE, group, options);
      assert.equal(fake.messages(group).length, fake.idempotent ? 1 : 2);
    },
  ),
};
