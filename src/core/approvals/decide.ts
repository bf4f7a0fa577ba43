import { isDeepStrictEqual } from "node:util";
import { mask } from "../../base/mask.ts";
import { safeLine } from "../../base/safe-line.ts";
import type { MessageRef } from "../../channel/index.ts";
import type { Actor } from "../../model/actor.ts";
import { type Approval, finalAnswerOf, ruleAdmits } from "../../model/approval.ts";
import type { Delivery } from "../../model/delivery.ts";
import { isQuestion, type QuestionAnswer } from "../../model/question.ts";
import type { Scope } from "../../model/terms.ts";
import { findApprovals } from "../../store/approvals.ts";
import { deliveriesOf } from "../../store/deliveries.ts";
import type { Transaction } from "../../store/transaction.ts";
import { type ChatUser, hasScope, isApprover, isListed, personOf } from "../access/approvers.ts";
import { cast, tally } from "../access/quorum.ts";
import { type Unread, whyUnread } from "../access/reading.ts";
import { buttonsOf, type Chosen, choicesOf } from "../cards/choices.ts";
import { expireIfDue, maskAnswers, revise, whoAndWhere } from "./changes.ts";
import { giveFinalAnswer } from "./conclude.ts";
import type { Core } from "./core.ts";
import { meantBy } from "./lookup.ts";
import { type Press, pressInDraft, readGiven } from "./questions.ts";
import { adoptCard } from "./record-card.ts";

export interface Operator {
  via: "api" | "console" | "companion";
  name: string;
  scopes: readonly Scope[];
}

export interface ChatAnswerer extends ChatUser {
  via: "button" | "reaction" | "command";
  /** The message whose button was pressed. */
  card?: MessageRef;
}

export type Answerer = Operator | ChatAnswerer;

/** It says what was chosen, which of the card's further buttons was pressed, or what was typed to answer a question. */
export type Answer = (Chosen | Press | { typed: string }) & {
  /** Any form of the approval's id. From a button, its short id. */
  id: string;
  reason?: string;
  by: Answerer;
};

/** `decided` includes a final answer that is on its way to a source. `counted` is a vote short of the quorum. */
export type Accepted =
  | { type: "decided" | "counted" | "repeated"; approval: Approval }
  | { type: "drafted"; approval: Approval; draft: QuestionAnswer[] };
export type Refused =
  | { type: "forbidden"; approval?: Approval }
  | { type: "unknown" }
  | { type: "ambiguous"; candidates: Approval[] }
  | { type: "bad-answers"; approval: Approval; problem: string }
  | { type: "needs-answers" | "not-a-question"; approval: Approval }
  | { type: "outside-rule" | "ended" | "not-offered" | "grant-not-offered" | Unread; approval: Approval };
export type Result = Accepted | Refused;

export function isAccepted(result: Result): result is Accepted {
  return ["decided", "counted", "repeated", "drafted"].includes(result.type);
}

export function actorOf(by: Answerer): Actor {
  if (by.via === "companion") return { channel: "token", id: by.name, via: "api", companion: true };
  if (!("account" in by)) return { channel: "token", id: by.name, via: by.via };
  const { account, sender, via } = by;
  return { channel: account.channel, id: sender.id, name: sender.name, accountId: account.id, via };
}

/**
 * Applies an answer, or records why it was refused. Every button, reaction, typed command and API call that answers a
 * request comes through here.
 */
export function decide(core: Core, answer: Answer): Promise<Result> {
  return core.store.write(async (tx) => {
    const result = await checkAndApply(core, tx, answer);
    if (!isAccepted(result)) {
      const { decision, grant } = "decision" in answer ? answer : ({} as Partial<Chosen>);
      core.refusals.record(tx, {
        approvalId: "approval" in result ? result.approval?.id : undefined,
        ...whoAndWhere(actorOf(answer.by)),
        detail: { why: result.type, id: safeLine(answer.id, 140), decision, grant },
      });
    }
    return result;
  });
}

async function checkAndApply(core: Core, tx: Transaction, answer: Answer): Promise<Result> {
  const target = await locate(core, tx, answer);
  if ("type" in target) return target;

  const { by } = answer;
  const { user, deliveries } = target;
  if (user?.card) await adoptCard(tx, target.approval, deliveries, user, user.card);
  const approval = await expireIfDue(tx, target.approval);

  const chosen = chosenBy(approval, answer, user);
  if (!chosen) return { type: "not-offered", approval };
  const { decision, grant } = chosen;
  const hasAnswers = "typed" in answer || chosen.answers !== undefined;
  if (hasAnswers && !isQuestion(approval.request)) return { type: "not-a-question", approval };
  const isAnswering = isQuestion(approval.request) && decision !== "deny";
  const person = personOf(core.config, actorOf(by));
  if (!ruleAdmits(approval.rule, person, decision)) return { type: "outside-rule", approval };
  if (approval.outcome || approval.submitting) {
    const read = isAnswering && readGiven(approval, answer);
    return { type: hasWon({ ...chosen, ...read }, approval) ? "repeated" : "ended", approval };
  }
  if (isAnswering && !hasAnswers && !("choice" in answer)) return { type: "needs-answers", approval };
  if (!approval.offered.includes(decision)) return { type: "not-offered", approval };
  if (grant && !approval.offers?.some(({ id }) => id === grant)) return { type: "grant-not-offered", approval };
  const manner = { typed: by.via === "command", grants: grant !== undefined, always: decision === "allow-always" };
  const unread = user && decision !== "deny" && whyUnread(approval, deliveries, user, manner);
  if (unread) return { type: unread, approval };

  const vote = { ...chosen, reason: answer.reason, by };
  if (!isAnswering) return countVote(core, tx, approval, vote, person);
  const read = {
    approval,
    ...(readGiven(approval, answer) ?? (await pressInDraft(tx, approval, actorOf(by), answer as Press))),
  };
  if ("problem" in read) return { type: "bad-answers", ...read };
  if ("draft" in read) return { type: "drafted", ...read };
  return countVote(core, tx, read.approval, { ...vote, answers: read.answers }, person);
}

/** Undefined for a press of a button that the card does not have. */
function chosenBy(approval: Approval, answer: Answer, user: ChatUser | undefined): Chosen | undefined {
  if ("typed" in answer) return { decision: "allow-once" };
  if ("decision" in answer) return answer;
  // Anyone can add a numbered reaction that the card does not offer.
  const { length } = buttonsOf(approval, user?.account.adapter.capabilities);
  return answer.choice < length ? choicesOf(approval)[answer.choice]?.chosen : undefined;
}

/** Whether the final answer does all that this one asks for. */
export function hasWon({ decision, grant, answers }: Chosen, approval: Approval): boolean {
  const finalAnswer = finalAnswerOf(approval);
  return (
    finalAnswer?.decision === decision &&
    (!grant || finalAnswer.grant === grant) &&
    isDeepStrictEqual(finalAnswer.answers, answers)
  );
}

export interface Located {
  approval: Approval;
  deliveries: Delivery[];
  user?: ChatAnswerer;
}

/** Finds the one approval that the id means, among those that this actor may answer. */
export async function locate(
  core: Core,
  tx: Transaction,
  { id, by }: Pick<Answer, "id" | "by">,
): Promise<Located | Refused> {
  const { config } = core;
  const found = (await findApprovals(tx.db, id)).filter(({ shortId }) => by.via !== "button" || shortId === id);
  const forbidden: Refused = { type: "forbidden", approval: meantBy(id, found)[0] };

  let user: ChatAnswerer | undefined;
  if ("account" in by) {
    // Use the current approver lists: a reload may have changed them since the event arrived.
    const account = config.accounts.find(({ key }) => key === by.account.key);
    if (!account || !by.sender.human || !isListed(account, by.sender.id)) return forbidden;
    user = { ...by, account };
  } else if (!hasScope(by.scopes, "approvals")) return forbidden;
  if (found.length === 0) return { type: "unknown" };

  const all = await deliveriesOf(tx.db, ...found.map((approval) => approval.id));
  const deliveriesFor = (approval: Approval): Delivery[] => all.filter(({ approvalId }) => approvalId === approval.id);
  const candidates = meantBy(id, found).filter((each) => !user || isApprover(config, each, deliveriesFor(each), user));
  const [approval] = candidates;
  if (!approval) return forbidden;
  return candidates.length > 1
    ? { type: "ambiguous", candidates }
    : { approval, deliveries: deliveriesFor(approval), user };
}

async function countVote(
  core: Core,
  tx: Transaction,
  open: Approval,
  answer: Chosen & Pick<Answer, "reason" | "by">,
  person: string | null,
): Promise<Accepted> {
  const actor = actorOf(answer.by);
  const reason = answer.reason?.trim() || null;
  const { answers } = answer;
  const votes = cast(core.config, open.votes, { person, actor, decision: answer.decision, answers, at: tx.now });
  if (!votes) return { type: "repeated", approval: open };

  tx.audit({
    type: "answered",
    approvalId: open.id,
    ...whoAndWhere(actor),
    detail: {
      shortId: open.shortId,
      kind: open.kind,
      decision: answer.decision,
      grant: answer.grant,
      answers: maskAnswers(answers),
      person: person ?? undefined,
      reason: reason ? mask(reason) : undefined,
    },
  });
  const approval = { ...open, votes };
  const decision = tally(votes, approval.rule?.quorum ?? 1);
  if (!decision) return { type: "counted", approval: await revise(tx, approval, { isAnswer: true }) };

  const finalAnswer = { decision, actor, reason, grant: answer.grant, answers };
  // Someone who answered otherwise must not be named as a giver of this answer. The audit log keeps their vote.
  const agreed = answers ? votes.filter((vote) => isDeepStrictEqual(vote.answers, answers)) : votes;
  return { type: "decided", approval: await giveFinalAnswer(core, tx, { ...open, votes: agreed }, finalAnswer) };
}
