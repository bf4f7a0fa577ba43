import type { Effect } from "./terms.ts";

/** An effect, and the words of the command that cause it. */
export interface Cause {
  effect: Effect;
  /** Such as `git push` or `> /etc/hosts`. */
  words: string;
}

/** The cause that marks a command whose text is not the one that will run. */
export const ALTERED_BY_GATEWAY: Cause = { effect: "unknown", words: "text that the gateway has escaped or hidden" };

/** A part of a command that its policy did not pass, or a tool's use. */
export interface Miss {
  /** The part's program and subcommand, such as `go test`, or the tool's name. */
  name: string;
  /** Those of its effects that the policy does not pass. */
  effects: Effect[];
  /** False if a name says too little about what it will do, as with inline code, an interpreter or `ssh`. */
  grantable: boolean;
}

/** What the exec policy on the requester's machine found. That machine can see links, PATH and its own policy files. */
export interface Findings {
  effects: Cause[];
  misses: Miss[];
  /** Set if no grant or session override may cover the request. */
  mustAsk?: "asklist" | "ask-always" | "needs-person";
  /** The machine's approvals file itself requires the question, so a session override cannot skip it. */
  strictHost?: boolean;
}
