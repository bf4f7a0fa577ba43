import { formatDuration } from "../../base/duration.ts";
import { safeLine } from "../../base/safe-line.ts";
import { clip } from "../../base/visible.ts";
import type { Action, Adapter, Block, Message, TextFile } from "../../channel/index.ts";
import {
  type Approval,
  type FinalAnswer,
  finalAnswerOf,
  isRulePassedOver,
  type Outcome,
  ranDespite,
  statusOf,
} from "../../model/approval.ts";
import { describeDeskAnswer, PASSED_OVER_WORDS, RAN_DESPITE_WORDS } from "../../model/desk-words.ts";
import { intentOf, isGrave } from "../../model/headline.ts";
import { agreeing, isQuestion, questionsOf } from "../../model/question.ts";
import type { Decision } from "../../model/terms.ts";
import { field, text } from "./blocks.ts";
import { buttonsOf, offerFields } from "./choices.ts";
import { answerCommand, answerFields } from "./questions.ts";
import { encodeToken } from "./token.ts";
import { describeActor, describeDeciders, describeGrant, describeRun, headingOf, LABELS, utcTime } from "./wording.ts";

export type Platform = Pick<Adapter, "fits" | "commandPrefixes" | "capabilities">;

/** The requester's text as one platform can show it. */
export interface Layout {
  /** The messages that go ahead of the card. */
  parts: Message[];
  /** Set in place of `parts`. It goes ahead of the card too. */
  file?: TextFile;
  /** Unset if the platform shows none. */
  headline?: Record<"open" | "ended", string>;
  /** What the card itself shows of it. */
  body: Block[];
  /** False if it takes too many parts, so that nobody there may allow it. */
  readable: boolean;
  /** Whether the card has room for the grants on offer, or a question's buttons. If not, nobody there may take a grant. */
  showsOffers?: boolean;
  /** True if the card has no room to say what Always would trust, so that nobody there may choose it. */
  hidesAlways?: boolean;
  /** The request's page in the console, which the open card links to if it has room. */
  link?: string;
}

const SHORTEST_CLIP = 40;
/** How long a reason or a list of names may be, tried in turn until the card fits. */
export const CLIP_LENGTHS = [1000, 200, SHORTEST_CLIP];

function voteFields({ request, rule, votes }: Approval, length: number): Block[] {
  if (!rule || rule.quorum === 1) return [];
  const allows = votes.filter(({ decision }) => decision !== "deny");
  if (isQuestion(request)) {
    const names = safeLine(allows.map(({ person }) => person).join(", "), length);
    return [field("Matching answers", `${agreeing(allows)} of ${rule.quorum}${names && `; answered: ${names}`}`)];
  }
  const who = allows.map(({ person, decision }) => `${person} (${decision.replace("allow-", "")})`).join(", ");
  return [field("Approvals", `${allows.length} of ${rule.quorum}${who && `: ${safeLine(who, length)}`}`)];
}

/** A notice has no controls, so typing is the only way to answer it. */
type Role = "card" | "notice";

export const questionCount = ({ request }: Approval): number => questionsOf(request).length;

/** For a card with no headline. A heading holds only our own words, so it has the effect but not who or what. */
function openHeading(approval: Approval): string {
  const ask = approval.kind === "exec" ? "Run this command?" : "Allow this tool?";
  if (isGrave(approval)) return `🔴 ${ask} The agent wants to ${intentOf(approval).verb}.`;
  return questionCount(approval) > 0 ? "❓ An agent asks" : `🔐 ${ask}`;
}

function typedCommand(role: Role, shortId: string, offered: Decision[], { commandPrefixes }: Platform): Block[] {
  const [first = "deny", ...others] = offered;
  const commands = commandPrefixes.map((prefix) => `${prefix}approve ${shortId} ${first}`);
  if (role === "card") return [field("Or type", `${commands[0]}`)];
  return [
    text(`To answer, type this${others.length > 0 ? `, or the same with ${others.join(" or ")}` : ""}:`),
    { type: "code", text: commands.join("\n") },
  ];
}

function waysToAnswer(role: Role, buttons: number, { capabilities }: Platform): string {
  const takesReplies = role === "card" && capabilities?.replies;
  if (buttons > 0) return takesReplies ? "Or reply, or type" : "Or type";
  return takesReplies ? "To answer, reply or type" : "To answer, type";
}

/** For the grants that have no button. */
function typedGrants({ shortId, offers = [] }: Approval, buttons: number, { commandPrefixes }: Platform): Block[] {
  return offers.slice(buttons).map(({ id }) => field("With a grant", `${commandPrefixes[0]}approve ${shortId} ${id}`));
}

/** Who must answer, and by when. */
export function termFields(approval: Approval, length = SHORTEST_CLIP): Block[] {
  const { rule, expiresAt } = approval;
  return [
    ...(rule?.approvers ? [field("Approvers", safeLine(rule.approvers.join(", "), length))] : []),
    ...voteFields(approval, length),
    { type: "field", label: "Expires", text: utcTime(expiresAt), at: expiresAt },
  ];
}

export function actionsOf(shortId: string, offered: Decision[]): Action[] {
  return offered.map((decision) => ({ decision, label: LABELS[decision], token: encodeToken(shortId, { decision }) }));
}

/** Nothing can be typed, so it offers only what has a button. */
function notificationEnding(approval: Approval, asksQuestions: boolean, buttons: number, length: number): Block[] {
  return [
    ...(asksQuestions && buttons === 0 ? [text("Answer it in the console.")] : []),
    ...offerFields(approval).slice(0, buttons),
    ...termFields(approval, length),
    field("Id", approval.shortId),
  ];
}

function openCard(role: Role, approval: Approval, layout: Layout, platform: Platform, length: number): Message {
  const { shortId } = approval;
  const { headline, readable, showsOffers, link } = layout;
  const asksQuestions = readable && questionCount(approval) > 0;
  const shown = approval.offered.filter((decision) => decision !== "allow-always" || !layout.hidesAlways);
  const offered: Decision[] = readable && !asksQuestions ? shown : ["deny"];
  const choices = showsOffers && role === "card" ? buttonsOf(approval, platform.capabilities) : [];
  const heading = role === "notice" ? "🔐 Approval needed" : !headline && openHeading(approval);
  const chatEnding = (): Block[] => [
    ...(showsOffers ? offerFields(approval) : []),
    ...termFields(approval, length),
    ...(asksQuestions
      ? [field(waysToAnswer(role, choices.length, platform), answerCommand(approval, platform.commandPrefixes[0]))]
      : typedCommand(role, shortId, offered, platform)),
    ...(showsOffers ? typedGrants(approval, choices.length, platform) : []),
  ];
  return {
    ...(headline && { headline: { text: headline.open, grave: isGrave(approval) } }),
    blocks: [
      ...(heading ? [{ type: "heading", text: heading } as const] : []),
      ...layout.body,
      // The link is the first thing to go from a card that is short of room. On a notification it is a button.
      ...(link && (length > SHORTEST_CLIP || platform.capabilities?.notifications)
        ? [{ type: "text", text: `Read it in the console: ${link}`, url: link } as const]
        : []),
      ...(platform.capabilities?.notifications
        ? notificationEnding(approval, asksQuestions, choices.length, length)
        : chatEnding()),
    ],
    actions: actionsOf(shortId, offered),
    ...(choices.length > 0 && { choices }),
  };
}

/** The list of deciders is clipped so that the card fits, but never to less than the length of one name. */
function deciders({ decision, actor }: FinalAnswer, { votes }: Approval, length: number): string {
  return clip(describeDeciders(decision, actor, votes), Math.max(length, describeActor(actor).length));
}

/** What really happened comes before how the request ended here. */
export function endedHeading(approval: Approval, outcome: Outcome): string {
  const despite = ranDespite(approval);
  if (despite) return `⚠️ ${RAN_DESPITE_WORDS[despite]}`;
  if (isRulePassedOver(approval)) return `⚠️ ${PASSED_OVER_WORDS}`;
  if (approval.deskAnswer) return `🖥️ ${describeDeskAnswer(approval.deskAnswer)}`;
  return outcome.status === "allowed" && questionCount(approval) > 0 ? "✅ Answered" : headingOf(outcome);
}

/** A desk answer that the heading leaves out shares this line, for which every card has kept room. */
function runFields(approval: Approval, length: number): Block[] {
  const { run, deskAnswer } = approval;
  const desk = deskAnswer && ranDespite(approval) ? `. ${describeDeskAnswer(deskAnswer)}` : "";
  return run ? [field("Run", describeRun(run, length) + desk)] : [];
}

/** Who answered what and why, and what came of it. */
export function endedFields(approval: Approval, length: number): Block[] {
  const finalAnswer = finalAnswerOf(approval);
  const reason = (approval.outcome ?? finalAnswer)?.reason;
  return [
    ...answerFields(approval, length),
    ...voteFields(approval, length),
    ...(finalAnswer ? [field(ranDespite(approval) ? "Denied by" : "By", deciders(finalAnswer, approval, length))] : []),
    ...(approval.granted ? [field("Granted", describeGrant(approval.granted, length))] : []),
    ...(reason ? [field("Reason", safeLine(reason, length))] : []),
    ...runFields(approval, length),
  ];
}

function closedCard(approval: Approval, layout: Layout, heading: string, length: number): Message {
  return {
    // Only a card that still needs an answer stands out.
    ...(layout.headline && { headline: { text: layout.headline.ended, grave: false } }),
    blocks: [
      { type: "heading", text: heading },
      ...layout.body,
      ...endedFields(approval, length),
      field("Id", approval.shortId),
    ],
    actions: [],
  };
}

function compose(approval: Approval, layout: Layout, platform: Platform, length: number): Message {
  const { id, shortId, kind, expiresAt, outcome, submitting } = approval;
  const heading = outcome
    ? endedHeading(approval, outcome)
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

/** Stands in for the lines that a card gains as it closes. */
export const CLOSING_ROOM: readonly Block[] = ["By", "Reason", "Run"].map((label) => field(label, "x".repeat(100)));

export const unanswered = (approval: Approval): Approval => ({
  ...approval,
  votes: [],
  submitting: null,
  outcome: null,
  run: null,
  deskAnswer: undefined,
});

/**
 * Whether a card with this layout fits in every later state too. It reads only the fields of an approval that never
 * change, so the layout is the same each time.
 */
export function leavesRoom(approval: Approval, layout: Layout, platform: Platform): boolean {
  const card = compose(unanswered(approval), layout, platform, SHORTEST_CLIP);
  const answers = Array.from({ length: questionCount(approval) }, () => field("Answer", "x".repeat(100)));
  const closing = { ...card, blocks: [...card.blocks, ...CLOSING_ROOM, ...answers] };
  if (!platform.capabilities?.notifications) return platform.fits(closing);
  // A notification must be seen whole only while it has buttons.
  return platform.fits(card) && platform.fits({ ...closing, actions: [], choices: [] });
}

/** For the origin chat when no card arrived: the request and the command that answers it, with no controls. */
export function renderNotice(approval: Approval, layout: Layout, platform: Platform): Message {
  const { card, length } = fitCard(approval, layout, platform);
  const isOpen = !approval.outcome && !approval.submitting;
  const { headline, blocks } = isOpen ? openCard("notice", approval, layout, platform, length) : card;
  return { ...(headline && { headline }), blocks, actions: [] };
}

export function renderReminder({ shortId, expiresAt }: Approval, now: number): Message {
  return {
    blocks: [text(`⏰ ${shortId} still needs an answer. It expires in ${formatDuration(expiresAt - now)}.`)],
    actions: [],
  };
}
