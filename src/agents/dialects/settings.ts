import type { Shape } from "../../base/shape.ts";

/** One command that an agent's settings run on one event. */
export interface HookEntry {
  event: string;
  /** Which tools it runs for, in the agent's own syntax. Default: all. */
  matcher?: string;
  /** Shell text that starts the hook. */
  command: string;
  /** How long the agent lets the hook run. Default: the agent's own limit. */
  timeoutMs?: number;
  /** What the agent shows while the hook runs. */
  statusMessage?: string;
}

/** Something in an agent's own settings that bears on the hook. */
export interface Remark {
  /** `problem` if it keeps the hook from running. */
  level: "ok" | "warning" | "problem";
  text: string;
  fix?: string;
}

/** Tells this product's hook from the user's others, by its command. */
export type IsOurs = (command: string) => boolean;

/** How one agent is set up. Only `hook install`, `hook uninstall`, `init` and `doctor` load it. */
export interface AgentSettings {
  /** The agent's name on PATH. */
  program: string;
  /** The JSON file that holds the user's hooks. */
  path(): string;
  /** The parts of that file that the methods rely on. A file that does not fit is left alone. */
  shape: Shape;
  /** Whether the agent reads that file if it has comments. */
  allowsComments?: boolean;
  /** Whether it reads one that starts with a byte order mark. If not, `hook install` drops the mark. */
  allowsBom?: boolean;
  /** Set if it ignores a file that has any other key at the top. */
  onlyKeys?: string[];
  /** Whether its own mode runs calls with no prompt. The hook stops only the riskiest of those. */
  runsUnprompted?: boolean;
  /** How long the agent lets a hook run whose entry sets no limit. */
  defaultTimeoutMs: number;

  /** Every command hook in the parsed settings, ours or not. */
  hooksIn(settings: object): HookEntry[];
  /** Makes our entries in the parsed settings exactly `wanted`, in place. With none, it uninstalls. */
  setHooks(settings: object, wanted: HookEntry[], isOurs: IsOurs): void;

  /** What the user must still do after `hook install`. */
  afterInstall?: string;
  /** For `doctor`: whether the agent will run our hooks in this file, and its mode. It starts no program. */
  inspect?(file: { path: string; settings: object; isOurs: IsOurs }): Remark[];
}
