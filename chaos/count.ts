import { setTimeout as sleep } from "node:timers/promises";
import { verifyAudit } from "../src/core/audit/verify.ts";
import type { ApprovalRecord } from "../src/model/api.ts";
import { auditPages } from "../src/store/audit.ts";
import { readDatabase } from "../src/store/open.ts";
import type { SeenMessage } from "../src/testing/platform.ts";
import { outcomeOf, type Scene, type Story } from "./story.ts";

const HEADINGS = { "allow-once": "Allowed once", deny: "Denied", expired: "Expired", withdrawn: "Withdrawn" };

const outcomeIn = (text: string): string[] =>
  Object.keys(HEADINGS).filter((outcome) => text.toLowerCase().includes(HEADINGS[outcome].toLowerCase()));
const openCards = ({ cards }: Story): SeenMessage[] =>
  cards.filter(({ offers, text }) => offers.length > 0 || outcomeIn(text).length === 0);

/** The stories for which the test still holds once none does, or once patience has run out. */
async function lingering(stories: Story[], { patienceMs }: Scene, test: (story: Story) => unknown): Promise<Story[]> {
  let left = stories;
  for (const until = Date.now() + patienceMs; left.length > 0 && Date.now() < until; await sleep(250)) {
    const holds = await Promise.all(left.map(test));
    left = left.filter((_, index) => holds[index]);
  }
  return left;
}

/**
 * A card whose reply was lost is unknown to the server, which can close it only when someone presses it.
 * Any other card must close unaided.
 */
async function closeCards(stories: Story[], scene: Scene) {
  const hasOpen = (story: Story): boolean => openCards(story).length > 0;
  const hasKnownOpen = async (story: Story): Promise<boolean> => {
    if (!hasOpen(story)) return false;
    const { deliveries = [] } = (await scene.api.call("auditor", `/v1/approvals/${story.id}`)).body;
    const known = deliveries.filter(({ state }) => state !== "skipped").length;
    return openCards(story).length > story.cards.length - known;
  };
  const neglected = await lingering(stories, scene, hasKnownOpen);
  const unknown = stories.filter((story) => hasOpen(story) && !neglected.includes(story));
  const pressed = unknown.flatMap((story) => openCards(story).map((card) => ({ story, card })));
  for (const { story, card } of pressed) await story.platform.press(story.approver, card, "deny");
  return { leftOpen: [...neglected, ...(await lingering(unknown, scene, hasOpen))], pressed };
}

function readAudit(location: string) {
  return readDatabase(location, async ({ db, snapshot }) => {
    const rows = (await Array.fromAsync(auditPages(db, { types: ["resolved"] }))).flat();
    return { chain: await snapshot(verifyAudit), endings: Map.groupBy(rows, (row) => row.approval_id) };
  });
}

/** What each approver was told in private, under the short id that it names. */
function privateReplies({ platforms }: Scene): Map<string, string[]> {
  const replies = platforms.flatMap(({ fake, approvers }) =>
    approvers.flatMap((person) => fake.privateReplies(person)),
  );
  return Map.groupBy(replies, (text) => /(?<=: )\w{8}(?=\.)|^\w{8}(?= was | has )/.exec(text)?.[0]);
}

/** Once the faults have stopped: compares what callers, chats and the gateway saw with what the store holds. */
export async function count(stories: Story[], scene: Scene, location: string) {
  const { api, gateway, platforms } = scene;
  for (const { id, source } of await api.records("status=pending")) {
    if (source) gateway.cancel(source.id);
    else await api.call("agent", `/v1/approvals/${id}/withdraw`, {});
  }
  const { leftOpen, pressed } = await closeCards(stories, scene);

  const byCommand = Map.groupBy(await api.records(), ({ request }) => request.command);
  const recordsOf = ({ command }: Story): ApprovalRecord[] => byCommand.get(command) ?? [];
  const eventsOf = (story: Story) => recordsOf(story).flatMap(({ id }) => api.events.get(id) ?? []);
  const unstreamed = await lingering(stories, scene, (story) => eventsOf(story).length !== 2 * recordsOf(story).length);
  const { chain, endings } = await readAudit(location);
  const replies = privateReplies(scene);

  const outcomes = (story: Story): Set<string> =>
    new Set([
      ...story.told,
      ...story.cards.flatMap(({ text }) => outcomeIn(text)),
      ...eventsOf(story).flatMap(({ name, record }) => (name.endsWith("resolved") ? outcomeOf(record) : [])),
      ...recordsOf(story).flatMap((record) => [outcomeOf(record), ...outcomeIn(`${replies.get(record.shortId)}`)]),
    ]);
  const isLost = (story: Story): boolean =>
    story.isStranded || !recordsOf(story).some(({ id, source }) => story.id === (source?.id ?? id));
  const lostAnswer = (story: Story): boolean =>
    story.owed.some((honouring) => !recordsOf(story).some((record) => honouring.has(outcomeOf(record))));
  const endedTwice = (story: Story): boolean =>
    outcomes(story).size > 1 || recordsOf(story).flatMap(({ id }) => endings.get(id) ?? []).length > 1;
  const wronglyAllowed = (story: Story): boolean =>
    (outcomes(story).has("allow-once") && !story.given.has("allow-once")) ||
    recordsOf(story).some(({ votes }) => votes.some(({ actor }) => ![story.approver.id, "ops"].includes(actor.id)));

  const sum = (platform, of: (story: Story) => number): number =>
    stories.reduce((total, story) => total + (story.platform === platform ? of(story) : 0), 0);
  return {
    /** Each must be empty. */
    failures: {
      "accepted requests lost": stories.filter(isLost),
      "acknowledged answers lost": stories.filter(lostAnswer),
      "double outcomes": stories.filter(endedTwice),
      "allows by non-approvers": stories.filter(wronglyAllowed),
      "cards that would not close": leftOpen,
    },
    otherProblems: [
      ...api.errors,
      ...(chain.intact ? [] : [`the audit chain's row ${chain.seq} is ${chain.fault}`]),
      ...(unstreamed.length > 0 ? [`${unstreamed.length} requests had events missed or repeated on the stream`] : []),
    ],
    acknowledgedAnswers: stories.flatMap(({ owed }) => owed).length,
    platforms: Object.fromEntries(
      platforms.map((platform) => [
        platform.name,
        {
          requests: sum(platform, () => 1),
          "extra cards": sum(platform, ({ cards }) => Math.max(cards.length - 1, 0)),
          "open until pressed": pressed.filter(({ story }) => story.platform === platform).length,
          "presses repeated": sum(platform, (story) => story.pressesRepeated),
        },
      ]),
    ),
  };
}
