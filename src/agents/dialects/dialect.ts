import type { Question, QuestionAnswer } from "../../model/question.ts";
import type { DeskAnswer, Run } from "../../model/request.ts";
import type { ChangeType } from "../../model/terms.ts";
import type { ToolAction } from "../../policy/tool-verdict.ts";
import type { AgentSettings } from "./settings.ts";

/** What an agent wants permission for, in the same form for every agent. */
export interface Prompt {
  tool: string;
  input: unknown;
  cwd?: string;
  /** The root folder of the project, if the agent says. */
  project?: string;
  sessionId?: string;
  subagent?: string;
  /** The agent's own words on why it wants this. */
  purpose?: string;
  /** Set if the tool asks the user to choose. */
  questions?: Question[];
  /** Code or mock-ups that go with the questions' options. */
  previews?: string;
  /** Set if the tool is the shell. */
  command?: string;
  /** Set if another tool runs this in the shell. It can make the verdict stricter, and never looser. */
  innerCommand?: string;
  /** Set if the command may run in a folder other than `cwd`. */
  cwdUncertain?: boolean;
  /** The hosts that an allow would also let the command reach. */
  network?: string;
  leavesSandbox?: boolean;
  /**
   * Set if the agent sends this before every call, and has not yet decided whether to prompt. The hook then stops only
   * what the policy denies or a person must see. It never allows, and prints nothing to leave a call to the agent's mode.
   */
  unprompted?: boolean;
  /** Whether `writeHandover` would put the call before a person. Default: true, unless `unprompted`. */
  hasDialog?: boolean;
  /** The agent's id for the call, in the events that have one. */
  callId?: string;
  /** The file in which the agent records this call. */
  transcript?: string;
}

/** What became of a call, as the agent says after it. */
export interface Ending extends Pick<Prompt, "sessionId" | "callId" | "transcript"> {
  run: Run;
}

export type DialogAnswer = Pick<DeskAnswer, "allowed">;

/** One of the agent's events that the hook is installed for. */
export interface HookEvent {
  name: string;
  /** Whether the hook may wait for a person. `timeLimitOf` gives the time limit. */
  waits: boolean;
  /** What the agent should show while the hook runs. */
  statusMessage?: string;
}

export type HookDecision = { behavior: "allow"; answers?: QuestionAnswer[] } | { behavior: "deny"; message: string };

/** A file's text before and after a tool's use. */
export interface FileEdit {
  path: string;
  type: ChangeType;
  before?: string;
  after?: string;
}

/**
 * Works out what a tool would write, and returns that with the input that the edits do not show. It returns undefined,
 * or throws, unless it is sure. `read` gives undefined for a file that does not exist, and takes each file only once.
 */
export type Editor = (
  input: Record<string, unknown>,
  read: (path: string) => string | undefined,
) => { edits: FileEdit[]; rest: object } | undefined;

/** A call of the shell tool that a transcript records. */
export interface ShellCall {
  /** The agent's id for the call. A resumed session repeats earlier calls under the same ids. */
  id: unknown;
  timestamp: unknown;
  /** The hook's input for this call, for `readEvent`. */
  event: object;
}

/** Gives the calls in each parsed line of one transcript, in order. A line of another format has none. */
export type TranscriptReader = (line: Record<string, unknown>) => ShellCall[];

/**
 * All that is particular to one agent. Every dialect is loaded at every prompt, so it must import nothing heavy.
 */
export interface Dialect {
  /** The word after `countersign hook`, and the agent's default id. Installed hooks contain it, so it cannot change. */
  name: string;
  title: string;

  events: readonly HookEvent[];
  /**
   * Set if the agent may run the tool when the hook gives no decision or overruns. The hook then denies whatever
   * `--fallback` says, and does so before the time limit.
   */
  runsWithoutDecision?: boolean;
  /** Set if an allow outranks what the user has forbidden in the agent itself. The hook then prints only a person's. */
  allowOutranksRules?: boolean;

  /** Reads the hook's input, or throws if it is malformed. Undefined leaves the prompt to the agent's own dialog. */
  readEvent(event: unknown): Prompt | undefined;
  /** The JSON value that the hook prints. There is no `prompt` if the input could not be read. */
  writeDecision(decision: HookDecision, prompt?: Prompt, event?: unknown): unknown;
  /** The JSON value that leaves a call to the agent's own dialog, and tells the user why. Default: nothing is printed. */
  writeHandover?(message: string, event: unknown): unknown;
  /** Reads an event that comes after a call. Undefined for any other. The call must have had an `unprompted` event. */
  readEnding?(event: unknown): Ending | undefined;
  /** A fuller result than the event has. It is read only for a call with a card. */
  readRun?(ending: Ending): Promise<Run | undefined>;
  /** The agent's reason for a call whose event has none. It is read only for a card. */
  readPurpose?(prompt: Prompt): Promise<string | undefined>;
  /** For an agent whose dialog shows while the hook waits. The function that it gives is called until it has an answer. */
  watchDialog?(prompt: Prompt, callId: string): Promise<(() => DialogAnswer | undefined) | undefined>;
  /** What each of the agent's own tools does, given its input. The effect of any other tool is `unknown`. */
  tools: Record<string, (input: Record<string, unknown>) => ToolAction[]>;
  /** The editors of the tools that change files. */
  openEditors?(): Promise<Record<string, Editor>>;
  /** Whether a prompt may have `questions`. */
  asksQuestions?: boolean;
  /** An input to show in `--help`. */
  exampleEvent: object;
  /** A reader for one of the agent's transcripts, for `exec-policy replay`. */
  openTranscript?(): Promise<TranscriptReader>;

  /** Where the agent keeps its hooks, and how. */
  openSettings(): Promise<AgentSettings>;
}
