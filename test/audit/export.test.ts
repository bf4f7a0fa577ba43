import { expect, test } from "vitest";
import { csvLine } from "../../src/core/audit/export.ts";
import { runCli } from "../process.ts";
import { startRig } from "../rig.ts";
import { telegramScene } from "../scene.ts";

test("the log tells who did what and where, and its filters narrow it", async () => {
  const { lead, oncall, stranger, dm, channels, card, closed, press } = await telegramScene();
  const rig = await startRig({ channels: channels() });
  const record = await rig.delivered(await rig.raise());
  const posted = await card(dm(lead), record);
  await press(stranger, posted, "allow-once");
  await press(lead, posted, "allow-once");
  await closed(dm(lead), posted);
  await rig.reload({ channels: channels([oncall]) });
  await rig.stop();

  const audit = async (...filters) => {
    const { stdout } = await runCli(["audit", "--json", ...filters], rig);
    return stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  };
  expect(await audit("--approval", record.shortId)).toMatchObject([
    { type: "requested", actor: "token:agent", place: "api", detail: { request: { command: "make deploy" } } },
    { type: "delivered", place: expect.stringContaining(lead.id) },
    { type: "refused", actor: `telegram:${stranger.id}` },
    { type: "answered", actor: `telegram:${lead.id}`, place: "telegram/default button" },
    { type: "resolved", detail: { status: "allowed" } },
    { type: "card-closed" },
  ]);
  expect(await audit("--actor", `telegram:${lead.id}`, "--type", "answered", "--since", "1h")).toHaveLength(1);
  expect(await audit("--type", "config")).toHaveLength(2);
  expect(await audit("--until", "2020-01-01")).toEqual([]);
  expect(await runCli(["audit", "--since", "2026-02-30"], rig)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Give a time"),
  });
});

test.each([
  ["=1+1", `"'=1+1"`],
  ["@owner:example.org", `"'@owner:example.org"`],
  ["-100123", `"'-100123"`],
  [" +1", `"' +1"`],
  ['a,"b"\nc', '"a,""b""\nc"'],
])("in CSV, %j stays one cell of text", (actor, cell) => {
  const row = { seq: 1, at: 0, type: "refused", approval_id: null, actor, place: null, detail: "{}", hash: "00" };
  expect(csvLine(row)).toBe(`1,"1970-01-01T00:00:00.000Z","refused","",${cell},"","{}","00"`);
});
