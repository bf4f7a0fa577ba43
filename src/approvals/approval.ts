import type { Conversation, Decision, Kind, Status } from "../channel/index.ts";
import type { Actor, ApprovalRecord, ApprovalRequest, DeliveryRecord, Run, Trouble } from "../client/api.ts";
import type { Target } from "../config/config.ts";

/** A decision, and who gave it. */
export interface Verdict {
  decision: Decision;
  actor: Actor;
  reason: string | null;
}

export type Outcome =
  | ({ status: "allowed" | "denied" } & Verdict)
  | { status: "expired" | "withdrawn" | "undeliverable"; reason: string | null };

export interface Vote {
  person: string | null;
  actor: Actor;
  decision: Decision;
  at: number;
}

export interface Escalation {
  at: number;
  targets: Target[];
}

/** A request and all that has happened to it. Times are epoch ms. */
export interface Approval {
  id: string;
  shortId: string;
  kind: Kind;
  request: ApprovalRequest;
  offered: Decision[];
  createdAt: number;
  expiresAt: number;
  /** The name of the token that raised it. */
  requester: string | null;
  /** The source that owns it. Until that has `confirmed` the outcome, it may still correct it. */
  source: { name: string; id: string; confirmed: boolean } | null;
  rule: ApprovalRecord["rule"];
  /** A test card goes to the chats that were chosen for it. No route or rule applies. */
  isTest?: boolean;

  /** Rises whenever a card would read differently. */
  revision: number;
  votes: Vote[];
  /** The verdict that is on its way to the source. */
  submitting: Verdict | null;
  outcome: (Outcome & { at: number }) | null;
  /** What the rule has yet to do. */
  remindAt: number | null;
  escalations: Escalation[];
  redeemedAt: number | null;
  run: Run | null;
}

/** Where one message about an approval belongs, and how far it has got. */
export interface Delivery {
  id: string;
  approvalId: string;
  role: DeliveryRecord["role"];
  target: Target;
  because: string;
  state: DeliveryRecord["state"];
  /** When to work on it next. Null while the chat agrees with the record. */
  dueAt: number | null;
  /** When to give up. */
  deadline: number;
  /** When someone gave an answer that the card does not show yet. */
  answeredAt?: number;
  failures: number;
  error: Trouble | null;

  conversation: Conversation | null;
  /** The messages that hold the parts of a long request. */
  partIds: string[];
  messageId: string | null;
  /** For a reminder, the card that it answers. */
  replyTo: string | null;
  /** A post ended without a clear refusal, so the platform may have taken it. */
  mayHaveArrived?: boolean;
  /** Its account has left the config, so nobody can answer its card. */
  accountRemoved?: boolean;
}

/** Orders a backlog, lowest first: the card that was answered last, and then the nearest deadline. */
export function rankOf({ answeredAt, deadline }: Delivery): number {
  return answeredAt === undefined ? deadline : -answeredAt;
}

export function statusOf(approval: Approval): Status {
  return approval.outcome?.status ?? "pending";
}

export function verdictOf({ outcome, submitting }: Approval): Verdict | null {
  if (!outcome) return submitting;
  return "decision" in outcome ? outcome : null;
}

/** Whether an answer could still count. */
export function isOpen(approval: Approval, now: number): boolean {
  return !approval.outcome && !approval.submitting && now < approval.expiresAt;
}

/** As `people` lists it, such as `token:ops`. */
export function identityOf(actor: Pick<Actor, "channel" | "id">): string {
  return `${actor.channel}:${actor.id}`;
}
