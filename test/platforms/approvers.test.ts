import { describe, expect, test } from "vitest";
import { withValue } from "../../src/config/keys.ts";
import { UNPACED } from "../rig.ts";
import { configOf, serve, takeSeat } from "./seats.ts";

const NAMED = "execApprovals.approvers";
const OWNERS = "commands.ownerAllowFrom";
const DM = "dm.allowFrom";
const GROUP = "groupAllowFrom";
const NOBODY = undefined;

// Each key that is set lists a person of its own. The last three columns say whose person may answer: exec requests,
// plugin requests, and either kind in the chat where it began.
const TABLE = [
  ["telegram", [NAMED, OWNERS], NAMED, NAMED, NOBODY],
  ["telegram", [OWNERS], OWNERS, OWNERS, NOBODY],
  ["telegram", [], NOBODY, NOBODY, NOBODY],

  ["discord", [NAMED, OWNERS], NAMED, NAMED, NOBODY],
  ["discord", [OWNERS], OWNERS, OWNERS, NOBODY],
  ["discord", [], NOBODY, NOBODY, NOBODY],

  ["slack", [NAMED, OWNERS, "allowFrom", "defaultTo"], NAMED, "allowFrom", NOBODY],
  ["slack", [OWNERS, "allowFrom", "defaultTo"], OWNERS, "allowFrom", "allowFrom"],
  ["slack", [NAMED, OWNERS], NAMED, NOBODY, NOBODY],
  ["slack", ["defaultTo"], NOBODY, "defaultTo", NOBODY],
  ["slack", [], NOBODY, NOBODY, NOBODY],

  ["matrix", [NAMED, OWNERS, DM, GROUP], NAMED, DM, NOBODY],
  ["matrix", [OWNERS, DM, GROUP], DM, DM, GROUP],
  ["matrix", [NAMED], NAMED, NOBODY, NOBODY],
  ["matrix", [OWNERS], NOBODY, NOBODY, NOBODY],

  ["msteams", [OWNERS, "allowFrom", "defaultTo"], "allowFrom", "allowFrom", NOBODY],
  ["msteams", [OWNERS, "defaultTo"], "defaultTo", "defaultTo", NOBODY],
  ["msteams", [OWNERS], NOBODY, NOBODY, NOBODY],

  ["qqbot", [NAMED, OWNERS, "allowFrom"], NAMED, NAMED, NOBODY],
  ["qqbot", [OWNERS, "allowFrom"], OWNERS, OWNERS, NOBODY],
  ["qqbot", ["allowFrom"], "allowFrom", "allowFrom", NOBODY],
].map(([platform, keys, exec, plugin, inOrigin]) => ({
  title: `${platform} with ${keys.join(", ") || "no list"}`,
  ...{ platform, keys, exec, plugin, inOrigin },
}));

function configListing(seat, people) {
  const { name, bot } = seat;
  const account = { ...bot.config, ...UNPACED };
  let config = { approvals: configOf([seat]).approvals, channels: { [name]: account } };
  for (const [key, { id }] of Object.entries(people)) {
    if (key === OWNERS) config = withValue(config, key.split("."), [`${name}:${id}`]);
    else config = withValue(config, ["channels", name, ...key.split(".")], key === "defaultTo" ? `user:${id}` : [id]);
  }
  return config;
}

describe.each(TABLE.map((row) => [row.title, row]))("%s", (_, row) => {
  test.each(["exec", "plugin"])("takes answers to %s requests from the table's people alone", async (kind) => {
    const seat = await takeSeat(row.platform);
    const { fake, bot, reader } = seat;
    const listed = Object.fromEntries(row.keys.map((key) => [key, fake.addPerson()]));
    const people = { ...listed, "an unlisted member": fake.addPerson() };
    const origin = fake.addGroup();
    const rig = await serve([seat], configListing(seat, listed));

    /** Answers a new request in this chat, and gives whether that counted. */
    async function counts(person, chat, via) {
      const request = { origin: { channel: row.platform, ...origin }, ...(kind === "plugin" && { title: "Send it" }) };
      const approval = await rig.delivered(await rig.raise(request));
      const card = await reader.openCard(chat, approval);
      const told = reader.listen(person, chat);
      if (via === "command") await fake.type(person, bot, chat, `/approve ${approval.shortId} allow-once`);
      else await fake.press(person, card, "allow-once");

      const isRefused = () => told().some((text) => text.includes("not an approver"));
      await expect.poll(async () => isRefused() || (await rig.status(approval)) !== "pending").toBe(true);
      const record = await rig.agent.get(approval.id);
      expect(record).toMatchObject(
        isRefused() ? { status: "pending" } : { status: "allowed", decidedBy: { id: person.id, via } },
      );
      return !isRefused();
    }

    for (const [where, chat, allowed] of [
      ["the origin chat", origin, [row[kind], row.inOrigin]],
      ["another chat", seat.group, [row[kind]]],
    ]) {
      for (const via of [row.platform === "matrix" ? "reaction" : "button", "command"]) {
        for (const [who, person] of Object.entries(people)) {
          expect(await counts(person, chat, via), `${who}, by ${via} in ${where}`).toBe(allowed.includes(who));
        }
      }
    }
  });
});
