import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { COMMANDS } from "../../src/core/chat/menu.ts";

/** Slack's own commands. It rejects a manifest that has one, so a command of such a name is typed with `!` there. */
const SLACK_BUILT_INS =
  `active apps archive away call collapse dm dnd drafts expand feed feedback huddle invite join kick
  leave me msg mute open people prefs remind remove rename search shortcuts shrug status topic who`.split(/\s+/);
const MAX_SLACK_COMMANDS = 50;
const MAX_TEAMS_COMMANDS = 12;

/** Checks that `change` would leave the manifest as it is. */
async function expectCurrent(name, change) {
  const file = join(import.meta.dirname, "../../docs/channels", name);
  const manifest = JSON.parse(readFileSync(file, "utf8"));
  change(manifest);
  await expect(`${JSON.stringify(manifest, null, 2)}\n`).toMatchFileSnapshot(file);
}

test("Slack's manifest lists the chat commands (run this file with -u to write it anew)", async () => {
  const commands = COMMANDS.filter(({ name }) => !SLACK_BUILT_INS.includes(name)).map(
    ({ name, description, usage }) => ({
      command: `/${name}`,
      description,
      usage_hint: usage,
      should_escape: true,
    }),
  );
  expect(commands.length).toBeLessThanOrEqual(MAX_SLACK_COMMANDS);
  for (const { command } of commands) expect(command).toMatch(/^\/[a-z]{1,31}$/);
  await expectCurrent("slack-manifest.json", (manifest) => {
    manifest.features.slash_commands = commands;
  });
});

test("Teams' manifest lists the first twelve chat commands (run this file with -u to write it anew)", async () => {
  const commands = COMMANDS.slice(0, MAX_TEAMS_COMMANDS).map(({ name, description, usage }) => ({
    title: `/${name}`,
    description: usage ? `${description}: /${name} ${usage}` : description,
  }));
  await expectCurrent("msteams-manifest.json", (manifest) => {
    manifest.bots[0].commandLists[0].commands = commands;
  });
});
