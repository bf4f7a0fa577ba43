import type { Log, Session, State } from "../channel/index.ts";
import type { QuestionAnswer } from "./question.ts";
import type { ApprovalRequest, Run } from "./request.ts";
import type { Decision, Kind } from "./terms.ts";

/** An approval, as its source names it. */
export interface SourceRef {
  id: string;
  kind: Kind;
}

export interface SourceRequest {
  id: string;
  /** With a `callKey`, it counts as running from its allow until the source says how it ended. */
  request: ApprovalRequest;
  createdAt: number;
  expiresAt: number;
}

/** How the source says that an approval ended. `by` is its name for who decided, and absent if we did. */
export type SourceOutcome =
  | { status: "allowed" | "denied"; decision: Decision; by?: string; answers?: QuestionAnswer[] }
  | { status: "expired" | "withdrawn"; reason?: string };

export type EndedRun = Exclude<Run, { state: "running" }>;

/** What Countersign gives a source. Each promise resolves once the fact is stored, and repeats are harmless. */
export interface SourceHost {
  readonly state: State;
  readonly log: Log;
  raised(request: SourceRequest): Promise<void>;
  ended(ref: SourceRef, outcome: SourceOutcome): Promise<void>;
  /** The approvals whose outcome this source has yet to confirm. */
  unconfirmed(): Promise<SourceRef[]>;
  /** Says what became of a request that has ended. */
  ran(ref: SourceRef, run: EndedRun): Promise<void>;
  /** The allowed requests whose run this source has yet to report the end of. */
  running(): Promise<Pick<SourceRequest, "id" | "request">[]>;
}

/**
 * An outside system that owns approvals and decides their outcome, such as a gateway. Its methods fail with
 * `ChannelError`s.
 */
export interface Source {
  /** As `Connection.listen`. It catches up on what it missed before it is ready. */
  listen(session: Session): Promise<void>;
  /** Gives the outcome that the source recorded, which may not be this decision. */
  submit(ref: SourceRef, decision: Decision, answers?: QuestionAnswer[]): Promise<SourceOutcome>;
  /** For `doctor`: connects briefly, checks the scopes, and describes the other end. */
  identify(): Promise<string>;
}
