import { describe, expect, test } from "vitest";
import { ChannelError } from "../../src/channel/index.ts";
import { configFor } from "../../src/testing/settings.ts";
import { configOf, serve, takeSeat } from "../platforms/seats.ts";

const lines = (count) => Array.from({ length: count }, (_, index) => `line ${index} of the input`).join("\n");
const writing = (count) => ({ title: "Write notes", toolName: "Write", detail: lines(count) });
/** More than five messages on every platform. */
const HUGE = writing(8000);
/** Three to five messages on Telegram. */
const LONG = writing(500);

describe.each(["telegram", "slack", "discord", "matrix"])("on %s", (platform) => {
  test("a long request's file arrives whole and masked ahead of its card, which can then be allowed", async () => {
    const seat = await takeSeat(platform);
    const rig = await serve([seat]);
    const secret = `ghp_${"a1B2".repeat(9)}`;
    seat.fake.fail("server-error", 1);
    const record = await rig.raise({ ...HUGE, detail: `${HUGE.detail}\ntoken ${secret}` });
    const card = await seat.openCard(record);
    const [{ file }, ...rest] = seat.fake.messages(seat.group);
    expect(rest.map(({ id }) => id)).toEqual([card.id]);
    expect(file.name).toBe(`request-${record.shortId}.txt`);
    expect(file.text.includes(HUGE.detail)).toBe(true);
    expect(file.text.includes(secret)).toBe(false);
    expect(card.text).toContain("The rest is attached");

    await seat.press(card, "allow-once");
    await seat.closedCard(record, "Allowed once", "The rest is attached");
  });

  test("a refused file leaves a card that can only be denied, with a link to the console", async () => {
    const seat = await takeSeat(platform);
    const { fake, bot, approver, group, reader } = seat;
    const rig = await serve([seat], { ...configOf([seat]), server: { publicUrl: "https://approvals.example" } });
    fake.fail("refusal", 1);
    const record = await rig.raise(HUGE);
    const card = await seat.openCard({ ...record, allowedDecisions: ["deny"] });
    // The Discord fake shows a link that works as "[link]".
    expect(card.text).toContain(platform === "discord" ? "console: [link]" : record.id);
    await rig.delivered(record);
    const allow = () => fake.type(approver, bot, group, `/approve ${record.shortId} allow-once`);
    expect(await reader.replyTo(approver, group, allow)).toContain("too long to read here");
    expect(await rig.status(record)).toBe("pending");
  });
});

test("where a group forbids files, parts take their place, also after a restart", async () => {
  const seat = await takeSeat("telegram");
  const rig = await serve([seat]);
  seat.fake.forbidFiles(seat.group);
  const record = await rig.delivered(await rig.raise(LONG));
  const parts = seat.fake.messages(seat.group).slice(0, -1);
  expect(parts.length).toBeGreaterThan(2);
  expect(parts.at(-1).text).toContain("line 499 of the input");
  expect((await rig.timeline(record)).map(({ type }) => type)).toEqual(["requested", "delivery-delayed", "delivered"]);

  await rig.restart();
  await seat.press(await seat.openCard(record), "allow-once");
  await seat.closedCard(record, "Allowed once", `the ${parts.length} parts above`);
});

test("an upload that keeps failing is retried for a while, and then parts take its place", async () => {
  const seat = await takeSeat("telegram");
  const { adapter } = seat.fake;
  let uploads = 0;
  const upload = async () => {
    uploads += 1;
    throw ChannelError.transient("the file service answered 503");
  };
  const open = async (...given) => Object.assign(await adapter.open(...given), { upload });
  const rig = await serve([seat], configOf([seat]), { adapters: [{ ...adapter, open }] });
  const record = await rig.raise(LONG);
  await expect.poll(() => uploads).toBeGreaterThan(1);
  expect(seat.fake.messages(seat.group)).toEqual([]);

  await rig.skip(20_000);
  await seat.press(await seat.openCard(record), "allow-once");
  await seat.closedCard(record, "Allowed once", "parts above");
});

test("a reply to the file denies, and clean-up deletes the file with the card", async () => {
  const seat = await takeSeat("telegram");
  const { fake, bot, approver, group } = seat;
  const execApprovals = { cleanupAfterResolve: true };
  const settings = { accounts: { default: bot }, approvers: [approver], targets: [group], execApprovals };
  const rig = await serve([seat], configFor(fake.adapter, settings));
  const record = await rig.delivered(await rig.raise(LONG));
  const posted = fake.messages(group);
  expect(posted.map(({ file }) => file !== undefined)).toEqual([true, false]);

  await fake.reply(approver, posted[0], "no, too much");
  expect(await rig.agent.outcome(record)).toMatchObject({ status: "denied", reason: "too much" });
  await expect.poll(() => fake.messages(group).filter(({ id }) => posted.some((each) => each.id === id))).toEqual([]);
});
