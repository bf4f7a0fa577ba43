import { formatDuration } from "../../base/duration.ts";
import { safeLine } from "../../base/safe-line.ts";
import { clip } from "../../base/visible.ts";
import type { Adapter, Block, Message } from "../../channel/index.ts";
import { type Approval, type FinalAnswer, finalAnswerOf, statusOf } from "../../model/approval.ts";
import type { Decision } from "../../model/terms.ts";
import { field, text } from "./blocks.ts";
import { buttonsOf, offerFields } from "./choices.ts";
import { encodeToken } from "./token.ts";
import { describeActor, describeDeciders, describeGrant, describeRun, headingOf, LABELS, utcTime } from "./wording.ts";

export type Platform = Pick<Adapter, "fits" | "commandPrefixes" | "capabilities">;

/** The requester's text as one platform can show it. */
export interface Layout {
  /** The messages that go ahead of the card. */
  parts: Message[];
  /** What the card itself shows of it. */
  body: Block[];
  /** False if it takes too many parts, so that nobody there may allow it. */
  readable: boolean;
  /** Whether the card has room for the grants on offer. If not, nobody there may take one. */
  showsOffers?: boolean;
}

const SHORTEST_CLIP = 40;
/** How long a reason or a list of names may be, tried in turn until the card fits. */
const CLIP_LENGTHS = [1000, 200, SHORTEST_CLIP];

function voteFields({ rule, votes }: Approval, length: number): Block[] {
  if (!rule || rule.quorum === 1) return [];
  const allows = votes.filter(({ decision }) => decision !== "deny");
  const who = allows.map(({ person, decision }) => `${person} (${decision.replace("allow-", "")})`).join(", ");
  return [field("Approvals", `${allows.length} of ${rule.quorum}${who && `: ${safeLine(who, length)}`}`)];
}

/** How an open request is introduced. A notice has no controls, so typing is the only way to answer it. */
const WORDING = {
  card: { heading: { exec: "🔐 Run this command?", plugin: "🔐 Allow this tool?" }, typeThis: "Or type this" },
  notice: { heading: { exec: "🔐 Approval needed", plugin: "🔐 Approval needed" }, typeThis: "To answer, type this" },
} as const;
type Role = keyof typeof WORDING;

function typedCommand(role: Role, shortId: string, offered: Decision[], { commandPrefixes }: Platform): Block[] {
  const [first = "deny", ...others] = offered;
  return [
    text(`${WORDING[role].typeThis}${others.length > 0 ? `, or the same with ${others.join(" or ")}` : ""}:`),
    { type: "code", text: commandPrefixes.map((prefix) => `${prefix}approve ${shortId} ${first}`).join("\n") },
  ];
}

/** For the grants that have no button. */
function typedGrant({ shortId, offers = [] }: Approval, buttons: number, { commandPrefixes }: Platform): Block[] {
  const commands = offers.slice(buttons).map(({ id }) => `${commandPrefixes[0]}approve ${shortId} ${id}`);
  if (commands.length === 0) return [];
  return [
    text(`To allow it with a grant, type ${commands.length > 1 ? "one of these" : "this"}:`),
    { type: "code", text: commands.join("\n") },
  ];
}

function openCard(role: Role, approval: Approval, layout: Layout, platform: Platform, length: number): Message {
  const { shortId, rule, expiresAt } = approval;
  const offered: Decision[] = layout.readable ? approval.offered : ["deny"];
  const choices = layout.showsOffers && role === "card" ? buttonsOf(approval, platform.capabilities) : [];
  return {
    blocks: [
      { type: "heading", text: WORDING[role].heading[approval.kind] },
      ...layout.body,
      ...(layout.showsOffers ? offerFields(approval) : []),
      ...(rule?.approvers ? [field("Approvers", safeLine(rule.approvers.join(", "), length))] : []),
      ...voteFields(approval, length),
      { type: "field", label: "Expires", text: utcTime(expiresAt), at: expiresAt },
      ...typedCommand(role, shortId, offered, platform),
      ...(layout.showsOffers ? typedGrant(approval, choices.length, platform) : []),
    ],
    actions: offered.map((decision) => ({
      decision,
      label: LABELS[decision],
      token: encodeToken(shortId, { decision }),
    })),
    ...(choices.length > 0 && { choices }),
  };
}

/** The list of deciders is clipped so that the card fits, but never to less than the length of one name. */
function deciders({ decision, actor }: FinalAnswer, { votes }: Approval, length: number): string {
  return clip(describeDeciders(decision, actor, votes), Math.max(length, describeActor(actor).length));
}

function closedCard(approval: Approval, layout: Layout, heading: string, length: number): Message {
  const finalAnswer = finalAnswerOf(approval);
  const reason = (approval.outcome ?? finalAnswer)?.reason;
  return {
    blocks: [
      { type: "heading", text: heading },
      ...layout.body,
      ...voteFields(approval, length),
      ...(finalAnswer ? [field("By", deciders(finalAnswer, approval, length))] : []),
      ...(approval.granted ? [field("Granted", describeGrant(approval.granted, length))] : []),
      ...(reason ? [field("Reason", safeLine(reason, length))] : []),
      ...(approval.run ? [field("Run", describeRun(approval.run, length))] : []),
      field("Id", approval.shortId),
    ],
    actions: [],
  };
}

function compose(approval: Approval, layout: Layout, platform: Platform, length: number): Message {
  const { id, shortId, kind, expiresAt, outcome, submitting } = approval;
  const heading = outcome
    ? headingOf(outcome)
    : submitting && `⏳ ${LABELS[submitting.decision]}: sent, not yet confirmed`;
  const message = heading
    ? closedCard(approval, layout, heading, length)
    : openCard("card", approval, layout, platform, length);
  const decision = outcome && "decision" in outcome ? outcome.decision : null;
  return { ...message, card: { id, shortId, kind, status: statusOf(approval), decision, expiresAt } };
}

/** Clips reasons and lists of names until the card fits. The request's own text is never clipped. */
function fitCard(approval: Approval, layout: Layout, platform: Platform): { card: Message; length: number } {
  for (const length of CLIP_LENGTHS) {
    const card = compose(approval, layout, platform, length);
    if (platform.fits(card)) return { card, length };
  }
  return { card: compose(approval, layout, platform, SHORTEST_CLIP), length: SHORTEST_CLIP };
}

/** The card for the approval's current state. */
export function renderCard(approval: Approval, layout: Layout, platform: Platform): Message {
  return fitCard(approval, layout, platform).card;
}

/**
 * Whether a card with this body fits in every later state too. It reads only the fields of an approval that never
 * change, so the layout is the same each time.
 */
export function leavesRoom(approval: Approval, body: Block[], platform: Platform, showsOffers = false): boolean {
  const fresh: Approval = { ...approval, votes: [], submitting: null, outcome: null, run: null };
  const card = compose(fresh, { parts: [], body, readable: true, showsOffers }, platform, SHORTEST_CLIP);
  const room = ["By", "Reason", "Run"].map((label) => field(label, "x".repeat(100)));
  return platform.fits({ ...card, blocks: [...card.blocks, ...room] });
}

/** For the origin chat when no card arrived: the request and the command that answers it, with no controls. */
export function renderNotice(approval: Approval, layout: Layout, platform: Platform): Message {
  const { card, length } = fitCard(approval, layout, platform);
  const isOpen = !approval.outcome && !approval.submitting;
  const { blocks } = isOpen ? openCard("notice", approval, layout, platform, length) : card;
  return { blocks, actions: [] };
}

export function renderReminder({ shortId, expiresAt }: Approval, now: number): Message {
  return {
    blocks: [text(`⏰ ${shortId} still needs an answer. It expires in ${formatDuration(expiresAt - now)}.`)],
    actions: [],
  };
}
