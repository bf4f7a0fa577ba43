import { expect, onTestFinished } from "vitest";
import { ChatObserver } from "../../src/testing/chat-observer.ts";
import { configFor } from "../../src/testing/settings.ts";
import { startFakeDiscord } from "../fakes/discord.ts";
import { startFakeMatrix } from "../fakes/matrix.ts";
import { startFakeTeams } from "../fakes/msteams.ts";
import { startFakeQq } from "../fakes/qqbot.ts";
import { startFakeSlack } from "../fakes/slack.ts";
import { startFakeTelegram } from "../fakes/telegram.ts";
import { startRig } from "../rig.ts";

const FAKES = {
  telegram: startFakeTelegram,
  matrix: startFakeMatrix,
  slack: startFakeSlack,
  discord: startFakeDiscord,
  msteams: startFakeTeams,
};

/** These differ too much to share the tests that run on all of `PLATFORMS`. */
const OTHER_FAKES = { qqbot: startFakeQq };

export const PLATFORMS = Object.keys(FAKES);

/** A fake platform with a bot, an approver and a group. The test fails if the platform's rules were broken. */
export async function takeSeat(name) {
  const fake = await (FAKES[name] ?? OTHER_FAKES[name])();
  onTestFinished(async () => {
    const violations = fake.violations();
    await fake.close();
    expect(violations, name).toEqual([]);
  });
  const [bot, approver, group] = [fake.addBot(), fake.addPerson(), fake.addGroup()];
  const reader = new ChatObserver(fake);
  return {
    name,
    fake,
    bot,
    approver,
    group,
    reader,
    openCard: (approval) => reader.openCard(group, approval),
    closedCard: (approval, ...pieces) => reader.closedCard(group, approval, ...pieces),
    press: (card, decision) => fake.press(approver, card, decision),
  };
}

export const takeAllSeats = () => Promise.all(PLATFORMS.map(takeSeat));

/** Forwards both kinds of request to their origin and to each seat's group. */
export function configOf(seats) {
  const configs = seats.map(({ fake, bot, approver, group }) =>
    configFor(fake.adapter, { accounts: { default: bot }, approvers: [approver], targets: [group] }),
  );
  const targets = configs.flatMap(({ approvals }) => approvals.exec.targets);
  const forwarding = { enabled: true, mode: "both", targets };
  return {
    channels: Object.assign({}, ...configs.map(({ channels }) => channels)),
    approvals: { exec: forwarding, plugin: forwarding },
  };
}

/** One server for these seats. It takes the options of `startRig`. */
export async function serve(seats, config = configOf(seats), options = {}) {
  const rig = await startRig(config, options);
  for (const { name, fake, bot } of seats) {
    fake.setWebhook?.(bot, `${rig.url}/${name}/default/${fake.adapter.webhookPath}`);
  }
  return rig;
}
