import { setTimeout as sleep } from "node:timers/promises";
import { parseUserId } from "../src/config/config.ts";
import { verifyAudit } from "../src/core/audit/verify.ts";
import type { ApprovalRecord } from "../src/model/api.ts";
import { auditPages } from "../src/store/audit.ts";
import { readDatabase } from "../src/store/open.ts";
import type { SeenMessage } from "../src/testing/platform.ts";
import type { Burst } from "./burst.ts";
import { type Cluster, outcomeOf, type Scenario } from "./scenario.ts";

const HEADINGS = {
  "allow-once": /allowed once|\banswered/i,
  deny: /denied/i,
  expired: /expired/i,
  withdrawn: /withdrawn/i,
};

/** Longer than the longest back-off. */
const LIST_CLOSES_MS = 20_000;

const outcomeIn = (text: string): string[] => Object.keys(HEADINGS).filter((outcome) => HEADINGS[outcome].test(text));
const openCards = ({ cards }: Scenario): SeenMessage[] =>
  cards.filter(({ offers, text }) => offers.length > 0 || outcomeIn(text).length === 0);

/** Waits until `test` holds for none of these or the time limit passes, and returns those for which it still holds. */
async function lingering<T>(
  items: T[],
  { lostAfterMs }: Pick<Cluster, "lostAfterMs">,
  test: (item: T) => unknown,
): Promise<T[]> {
  let left = items;
  for (const until = Date.now() + lostAfterMs; left.length > 0 && Date.now() < until; await sleep(250)) {
    const holds = await Promise.all(left.map(test));
    left = left.filter((_, index) => holds[index]);
  }
  return left;
}

/**
 * A card whose reply was lost is unknown to the server, which can close it only when someone presses it.
 * Any other card must close unaided.
 */
async function closeCards(scenarios: Scenario[], cluster: Cluster) {
  const hasOpen = (scenario: Scenario): boolean => openCards(scenario).length > 0;
  const hasKnownOpen = async (scenario: Scenario): Promise<boolean> => {
    if (!hasOpen(scenario)) return false;
    const { deliveries = [] } = (await cluster.api.call("auditor", `/v1/approvals/${scenario.id}`)).body;
    const known = deliveries.filter(({ state }) => state !== "skipped").length;
    return openCards(scenario).length > scenario.cards.length - known;
  };
  const neglected = await lingering(scenarios, cluster, hasKnownOpen);
  const unknown = scenarios.filter((scenario) => hasOpen(scenario) && !neglected.includes(scenario));
  const pressed = unknown.flatMap((scenario) => openCards(scenario).map((card) => ({ scenario, card })));
  for (const { scenario, card } of pressed) await scenario.platform.press(scenario.approver, card, "deny");
  return { leftOpen: [...neglected, ...(await lingering(unknown, cluster, hasOpen))], pressed };
}

/** A list whose reply was lost goes when it is pressed. A press does nothing to one that the server knows of. */
async function closeLists(bursts: Burst[], cluster: Cluster) {
  const hasOpen = ({ lists, seat }: Burst): boolean => seat.platform.canEdit && lists.length > 0;
  const pressed = await lingering(bursts, { lostAfterMs: Math.min(cluster.lostAfterMs, LIST_CLOSES_MS) }, hasOpen);
  for (const { seat, lists } of pressed) for (const list of lists) await seat.platform.press(seat.approver, list, 0);
  return { leftOpen: await lingering(pressed, cluster, hasOpen), pressed };
}

function readAudit(location: string) {
  return readDatabase(location, async ({ db, snapshot }) => {
    const rows = (await Array.fromAsync(auditPages(db, { types: ["resolved"] }))).flat();
    return { chain: await snapshot(verifyAudit), endings: Map.groupBy(rows, (row) => row.approval_id) };
  });
}

/** What each approver was told in private, under the short id that it names. */
function privateReplies({ platforms }: Cluster): Map<string, string[]> {
  const replies = platforms.flatMap(({ fake, approvers }) =>
    approvers.flatMap((person) => fake.privateReplies(person)),
  );
  return Map.groupBy(replies, (text) => /(?<=: )\w{8}(?=\.)|^\w{8}(?= was | has )/.exec(text)?.[0]);
}

/** Once the faults have stopped: compares what callers, chats and the gateway saw with what the store holds. */
export async function count(scenarios: Scenario[], bursts: Burst[], cluster: Cluster, location: string) {
  const { api, gateway, platforms } = cluster;
  for (const { id, source } of await api.records("status=pending")) {
    if (source) gateway.cancel(source.id);
    else await api.call("agent", `/v1/approvals/${id}/withdraw`, {});
  }
  const { leftOpen, pressed } = await closeCards(scenarios, cluster);
  const lists = await closeLists(bursts, cluster);

  const byName = Map.groupBy(await api.records(), ({ request }) => request.command ?? request.title);
  const recordsOf = ({ name }: Scenario): ApprovalRecord[] => byName.get(name) ?? [];
  const eventsOf = (scenario: Scenario) => recordsOf(scenario).flatMap(({ id }) => api.events.get(id) ?? []);
  const unstreamed = await lingering(
    scenarios,
    cluster,
    (scenario) => eventsOf(scenario).length !== 2 * recordsOf(scenario).length,
  );
  const { chain, endings } = await readAudit(location);
  const replies = privateReplies(cluster);

  const outcomes = (scenario: Scenario): Set<string> =>
    new Set([
      ...scenario.told,
      ...scenario.cards.flatMap(({ text }) => outcomeIn(text)),
      ...eventsOf(scenario).flatMap(({ name, record }) => (name.endsWith("resolved") ? outcomeOf(record) : [])),
      ...recordsOf(scenario).flatMap((record) => [outcomeOf(record), ...outcomeIn(`${replies.get(record.shortId)}`)]),
    ]);
  const isLost = (scenario: Scenario): boolean =>
    scenario.isStranded || !recordsOf(scenario).some(({ id, source }) => scenario.id === (source?.id ?? id));
  const hasOtherOption = (scenario: Scenario): boolean =>
    scenario.form === "question" &&
    recordsOf(scenario).some(
      ({ status, answers }) => status === "allowed" && `${answers?.[0]?.selected}` !== scenario.option,
    );
  const lostAnswer = (scenario: Scenario): boolean =>
    hasOtherOption(scenario) ||
    scenario.owed.some((honouring) => !recordsOf(scenario).some((record) => honouring.has(outcomeOf(record))));
  const endedTwice = (scenario: Scenario): boolean =>
    outcomes(scenario).size > 1 || recordsOf(scenario).flatMap(({ id }) => endings.get(id) ?? []).length > 1;
  const wronglyAllowed = (scenario: Scenario): boolean =>
    (outcomes(scenario).has("allow-once") && !scenario.given.has("allow-once")) ||
    recordsOf(scenario).some(({ votes }) =>
      votes.some(
        ({ actor }) => ![parseUserId(scenario.platform.fake.adapter, scenario.approver.id), "ops"].includes(actor.id),
      ),
    );

  const withoutFile = scenarios.filter(({ lackedFile }) => lackedFile);
  const sum = (platform, of: (scenario: Scenario) => number): number =>
    scenarios.reduce((total, scenario) => total + (scenario.platform === platform ? of(scenario) : 0), 0);
  return {
    /** Each must be empty. */
    failures: {
      "accepted requests lost": scenarios.filter(isLost),
      "acknowledged answers lost": scenarios.filter(lostAnswer),
      "double outcomes": scenarios.filter(endedTwice),
      "allows by non-approvers": scenarios.filter(wronglyAllowed),
      "cards that would not close": [...leftOpen, ...lists.leftOpen],
    },
    otherProblems: [
      ...api.errors,
      ...withoutFile.map((scenario) => `a card came without its file: ${scenario}`),
      ...(bursts.some(({ wasListed }) => wasListed) ? [] : ["no burst got a list"]),
      ...(chain.intact ? [] : [`the audit chain's row ${chain.seq} is ${chain.fault}`]),
      ...(unstreamed.length > 0 ? [`${unstreamed.length} requests had events missed or repeated on the stream`] : []),
    ],
    acknowledgedAnswers: scenarios.flatMap(({ owed }) => owed).length,
    platforms: Object.fromEntries(
      platforms.map((platform) => [
        platform.name,
        {
          requests: sum(platform, () => 1),
          questions: sum(platform, ({ form }) => Number(form === "question")),
          files: sum(platform, ({ form }) => Number(form === "file")),
          lists: bursts.filter(({ seat, wasListed }) => seat.platform === platform && wasListed).length,
          "longest pause in a burst, s": Math.round(
            Math.max(0, ...bursts.map((each) => (each.seat.platform === platform ? each.longestPauseMs : 0))) / 1000,
          ),
          "extra cards": sum(platform, ({ cards }) => Math.max(cards.length - 1, 0)),
          "open until pressed": [
            ...pressed.map(({ scenario }) => scenario),
            ...lists.pressed.map(({ seat }) => seat),
          ].filter((each) => each.platform === platform).length,
          "presses repeated": sum(platform, (scenario) => scenario.pressesRepeated),
        },
      ]),
    ),
  };
}
