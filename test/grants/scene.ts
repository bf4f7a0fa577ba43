import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { startRig } from "../rig.ts";
import { telegramScene } from "../scene.ts";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const CONTEXT = { agentId: "main", sessionKey: "s1", cwd: "/srv/shop" };

/** What a hook sends for a command of which only `go test` missed. */
export const findings = (more = {}) => ({
  effects: [{ effect: "run", words: "go test" }],
  misses: [{ name: "go test", effects: ["run"], grantable: true }],
  ...more,
});

/** A server with two approvers on Telegram, of whom `lead` is the owner. `configure` is given them, and adds to the config. */
export async function grantScene(configure = (_chat) => ({}), options = {}) {
  const chat = await telegramScene();
  const config = {
    channels: chat.channels([chat.lead, chat.oncall]),
    commands: { ownerAllowFrom: [`telegram:${chat.lead.id}`] },
    ...configure(chat),
  };
  const rig = await startRig(config, options);
  const run = (command, more = {}) => rig.raise({ ...CONTEXT, command, ...more });
  return {
    ...chat,
    rig,
    config,
    run,
    useTool: (toolName, more = {}) =>
      rig.raise({ title: `Use ${toolName}`, toolName, agentId: "main", sessionKey: "s1", ...more }),
    /** The status with which a command's request opens. */
    opens: async (command, more = {}) => (await run(command, more)).status,
    /** Takes an offer through the API, and gives the grant. */
    async give(command, grant = "session", more = {}) {
      return (await rig.ops.decide((await run(command, more)).id, "allow-once", undefined, { grant })).grant;
    },
    /** Types in a person's direct chat, and gives the bot's reply. */
    async tell(person, text) {
      const replies = () => chat.fake.messages(chat.dm(person)).filter(({ text }) => !/Expires|Id: /.test(text));
      const before = replies().length;
      await chat.fake.type(person, chat.bot, chat.dm(person), text);
      await expect.poll(() => replies().length).toBeGreaterThan(before);
      return replies().at(-1).text;
    },
    inForce: async () => (await rig.ops.grants()).items,
    /** The details of the audit rows that ended the grants given on a request. */
    endings: async (record) =>
      (await rig.timeline(record)).filter(({ type }) => type === "grant-ended").map(({ detail }) => detail),
    setLists: (lists) =>
      writeFileSync(join(rig.stateDir, "exec-approvals.json"), JSON.stringify({ version: 1, agents: { "*": lists } }), {
        mode: 0o600,
      }),
  };
}
