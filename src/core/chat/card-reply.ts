import type { Reply, TextEvent } from "../../channel/index.ts";
import { type Approval, isOpen } from "../../model/approval.ts";
import { isQuestion, questionsOf } from "../../model/question.ts";
import { findApprovals, getApproval } from "../../store/approvals.ts";
import { findByMessage } from "../../store/deliveries.ts";
import { findByPart } from "../../store/delivery-parts.ts";
import { type ChatUser, isListed } from "../access/approvers.ts";
import type { Core } from "../approvals/core.ts";
import { opensWithOptions } from "../approvals/typed-answer.ts";
import { text } from "../cards/blocks.ts";
import { type Command, parseCommand } from "./command.ts";
import { howItEnded, howToAnswer, howToDecide, reply } from "./replies.ts";

/** The word itself, so not "nothing", "now" or "no-op", and the punctuation that ends it. */
const DENIAL = /^[*_`]*(?:no|deny)(?![\p{L}\p{M}\p{N}]|[-_'’][\p{L}\p{N}])[*_`]*[,.:;!…]*\s*(?:-+\s|[–—])?(.*)$/isu;

/** Undefined unless the text begins with the word "no" or "deny". */
export function parseDenial(typed: string): { reason?: string } | undefined {
  const [, rest] = DENIAL.exec(typed.trim()) ?? [];
  return rest === undefined ? undefined : { reason: rest.trim() || undefined };
}

/** The approval whose card, part or file this message replies to. */
export async function approvalRepliedTo(
  { store: { db } }: Core,
  { replyTo }: TextEvent,
  { account, conversation }: ChatUser,
): Promise<Approval | undefined> {
  if (replyTo === undefined) return undefined;
  const delivery =
    (await findByMessage(db, account.key, conversation.id, replyTo)) ??
    (await findByPart(db, account.key, conversation.id, replyTo));
  return delivery && getApproval(db, delivery.approvalId);
}

const MAY_OMIT_ID = /^`*([/!](?:deny|denyall|answer))`*[.,:!]?(?:\s+(.*))?$/is;
/** Eight letters and digits, mixed, as in a short id or at the start of a UUID. */
const LIKE_AN_ID = /^(?:plugin:)?(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{8}(?:$|-)/i;

/** Puts the card's id into a command that names no request. A mistyped id stays, since it may mean another request. */
async function withId({ store }: Core, typed: string, id: string): Promise<string> {
  const [, name, rest = ""] = MAY_OMIT_ID.exec(typed) ?? [];
  if (name === undefined) return typed;
  const command = parseCommand(`${name} ${rest}`);
  const first = command && "id" in command ? command.id : undefined;
  const hasId = first !== undefined && (LIKE_AN_ID.test(first) || (await findApprovals(store.db, first)).length > 0);
  return hasId ? `${name} ${rest}` : `${name} ${id} ${rest}`;
}

/**
 * The command that a reply stands for, if any. Some platforms put a mention before every reply, so words with no prefix
 * are a command only if they name a request, or could not be an answer to this card.
 */
export async function commandInReply(core: Core, event: TextEvent, approval: Approval): Promise<Command | undefined> {
  const { id, request } = approval;
  const typed = event.text.trim();
  const prefixed = parseCommand(await withId(core, typed, id));
  if (prefixed) return prefixed;

  const denial = opensWithOptions(questionsOf(request), typed) ? undefined : parseDenial(typed);
  const bare = parseCommand(typed, event.mentioned || denial !== undefined);
  if (bare && "id" in bare && (await findApprovals(core.store.db, bare.id)).length > 0) return bare;
  if (denial) return { name: "approve", id, decision: "deny", ...denial };
  if (isQuestion(request) && typed) return { name: "answer", id, typed };
  // "Show me the diff" is a remark.
  return /^show\b/i.test(typed) ? undefined : bare;
}

/** For a reply that decides nothing. Someone who is on no list gets no hint. */
export function hintFor(approval: Approval, event: TextEvent, { account }: ChatUser, now: number): Reply | undefined {
  if (!isListed(account, event.sender.id)) return undefined;
  if (!isOpen(approval, now)) return reply(...howItEnded(approval));

  const [prefix = "/"] = account.adapter.commandPrefixes;
  const why = event.text.trim()
    ? "A reply allows nothing. One that begins with “no” denies."
    : "The text of your reply did not reach the bot. Reply with the mention left on.";
  return reply(text(why), ...(isQuestion(approval.request) ? howToAnswer : howToDecide)(approval, prefix));
}
