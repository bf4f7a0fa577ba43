import type { Conversation } from "../channel/index.ts";
import type { FailureInfo } from "./failure.ts";
import type { Target } from "./target.ts";
import type { DeliveryRole, DeliveryState } from "./terms.ts";

/** Where one message about an approval belongs, and how far it has got. */
export interface Delivery {
  id: string;
  approvalId: string;
  role: DeliveryRole;
  target: Target;
  /** The start of the agent's name. A list groups by it. */
  agent?: string;
  because: string;
  state: DeliveryState;
  /** When to work on it next. Null while there is nothing to post or edit. */
  dueAt: number | null;
  /** When its delay ends, if it had one. */
  delayedUntil?: number;
  /** When to give up. */
  deadline: number;
  /** When someone gave an answer that the card does not show yet. */
  answeredAt?: number;
  /** When someone asked for this card. */
  askedAt?: number;
  failures: number;
  error: FailureInfo | null;

  conversation: Conversation | null;
  /** The messages that hold the parts of a long request, or its file. */
  partIds: string[];
  /** When the upload of its file first failed. */
  uploadFailedAt?: number;
  /** The platform refused its file, or kept failing to take it, so a long request goes in parts. */
  fileRefused?: boolean;
  messageId: string | null;
  /** Where cards cannot be edited: the outcome that its chat has been told. */
  told?: string;
  /** Where cards cannot be edited: the platform refused to delete this one, so its outcome is told instead. */
  removalRefused?: boolean;
  /** For a reminder, the id of the card's message, which it replies to. */
  replyTo: string | null;
  /** A post ended without a clear refusal, so the platform may have taken it. */
  mayHaveArrived?: boolean;
  /** Its account has left the config, so nobody can answer its card. */
  accountRemoved?: boolean;
  /** It tracks a card that no other delivery accounts for, such as a second one posted after a lost reply. */
  isExtra?: boolean;
  /** A notice of a run despite a deny, or of a rule passed over. It is sent after the end, and never edited. */
  isAlert?: boolean;
}

/** Whether a delay still holds this card back. No worker and no list sees it. */
export function isDelayed(delivery: Delivery): delivery is Delivery & { delayedUntil: number } {
  return delivery.delayedUntil !== undefined && delivery.state === "queued" && delivery.dueAt === null;
}

/** Whether someone is waiting for this card. No list holds it. */
export function isAskedFor({ askedAt, messageId }: Delivery): boolean {
  return askedAt !== undefined && messageId === null;
}

/**
 * A delivery's priority in a backlog; the lowest goes first. Cards that were asked for lead, in that order. Answered
 * cards are next, most recent first, and the rest follow by deadline.
 */
export function rankOf(delivery: Delivery): number {
  const { askedAt = 0, answeredAt, deadline } = delivery;
  if (isAskedFor(delivery)) return Number.MIN_SAFE_INTEGER + askedAt;
  return answeredAt === undefined ? deadline : -answeredAt;
}
