import { formatDuration } from "../../base/duration.ts";
import { remark } from "../../base/remark.ts";
import { clip } from "../../base/visible.ts";
import type { Adapter, Block, Message } from "../../channel/index.ts";
import { type Approval, type FinalAnswer, finalAnswerOf, statusOf } from "../../model/approval.ts";
import type { Decision } from "../../model/terms.ts";
import { field, text } from "./blocks.ts";
import { encodeToken } from "./token.ts";
import { describeActor, describeDeciders, describeRun, headingOf, LABELS, utcTime } from "./wording.ts";

export type Platform = Pick<Adapter, "fits" | "commandPrefixes">;

/** The requester's text as one platform can show it. */
export interface Layout {
  /** The messages that go ahead of the card. */
  parts: Message[];
  /** What the card itself shows of it. */
  body: Block[];
  /** False if it takes too many parts, so that nobody there may allow it. */
  readable: boolean;
}

/** How long a reason or a list of names may be, tried in turn until the card fits. */
const REMARK_LENGTHS = [1000, 200, 40];

function voteFields({ rule, votes }: Approval, length: number): Block[] {
  if (!rule || rule.quorum === 1) return [];
  const allows = votes.filter(({ decision }) => decision !== "deny");
  const who = allows.map(({ person, decision }) => `${person} (${decision.replace("allow-", "")})`).join(", ");
  return [field("Approvals", `${allows.length} of ${rule.quorum}${who && `: ${remark(who, length)}`}`)];
}

function typedFallback(shortId: string, offered: Decision[], { commandPrefixes }: Platform): Block[] {
  const [first = "deny", ...others] = offered;
  return [
    text(`Or type this${others.length > 0 ? `, or the same with ${others.join(" or ")}` : ""}:`),
    { type: "code", text: commandPrefixes.map((prefix) => `${prefix}approve ${shortId} ${first}`).join("\n") },
  ];
}

function openCard(approval: Approval, layout: Layout, platform: Platform, length: number): Message {
  const { shortId, rule, expiresAt } = approval;
  const offered: Decision[] = layout.readable ? approval.offered : ["deny"];
  return {
    blocks: [
      { type: "heading", text: approval.kind === "exec" ? "🔐 Run this command?" : "🔐 Allow this tool?" },
      ...layout.body,
      ...(rule?.approvers ? [field("Approvers", remark(rule.approvers.join(", "), length))] : []),
      ...voteFields(approval, length),
      { type: "field", label: "Expires", text: utcTime(expiresAt), at: expiresAt },
      ...typedFallback(shortId, offered, platform),
    ],
    actions: offered.map((decision) => ({ decision, label: LABELS[decision], token: encodeToken(shortId, decision) })),
  };
}

/** A large quorum is cut so that the card fits. One name always has room. */
function deciders({ decision, actor }: FinalAnswer, { votes }: Approval, length: number): string {
  return clip(describeDeciders(decision, actor, votes), Math.max(length, describeActor(actor).length));
}

function closedCard(approval: Approval, layout: Layout, heading: string, length: number): Message {
  const verdict = finalAnswerOf(approval);
  const reason = (approval.outcome ?? verdict)?.reason;
  return {
    blocks: [
      { type: "heading", text: heading },
      ...layout.body,
      ...voteFields(approval, length),
      ...(verdict ? [field("By", deciders(verdict, approval, length))] : []),
      ...(reason ? [field("Reason", remark(reason, length))] : []),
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
    : openCard(approval, layout, platform, length);
  const decision = outcome && "decision" in outcome ? outcome.decision : null;
  return { ...message, card: { id, shortId, kind, status: statusOf(approval), decision, expiresAt } };
}

/** The card as the record now stands. Remarks give way so that it fits; the request's own text never does. */
export function renderCard(approval: Approval, layout: Layout, platform: Platform): Message {
  let card: Message | undefined;
  for (const length of REMARK_LENGTHS) {
    card = compose(approval, layout, platform, length);
    if (platform.fits(card)) break;
  }
  return card as Message;
}

/** Whether this body leaves room for every state of the card. It depends only on what never changes in a record. */
export function leavesRoom(approval: Approval, body: Block[], platform: Platform): boolean {
  const fresh: Approval = { ...approval, votes: [], submitting: null, outcome: null, run: null };
  const card = compose(fresh, { parts: [], body, readable: true }, platform, 40);
  const room = ["By", "Reason", "Run"].map((label) => field(label, "x".repeat(100)));
  return platform.fits({ ...card, blocks: [...card.blocks, ...room] });
}

/** For the origin chat when no card arrived: the request and the command that answers it, with no controls. */
export function renderNotice(approval: Approval, layout: Layout, platform: Platform): Message {
  const [heading, ...rest] = renderCard(approval, layout, platform).blocks;
  const isOpen = !approval.outcome && !approval.submitting;
  const first: Block[] = isOpen ? [{ type: "heading", text: "🔐 Approval needed" }] : heading ? [heading] : [];
  const typed = rest.map((block) =>
    block.type === "text" ? text(block.text.replace(/^Or type/, "To answer, type")) : block,
  );
  return { blocks: [...first, ...typed], actions: [] };
}

export function renderReminder({ shortId, expiresAt }: Approval, now: number): Message {
  return {
    blocks: [text(`⏰ ${shortId} still needs an answer. It expires in ${formatDuration(expiresAt - now)}.`)],
    actions: [],
  };
}
