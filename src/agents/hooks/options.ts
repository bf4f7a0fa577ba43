/** With the margin, this fits the 600 seconds that an agent gives a hook whose entry sets no limit. */
export const DEFAULT_WAIT_MS = 570_000;
/** How much longer than the wait the agent lets the hook run. A hook that overruns gives no decision. */
export const MARGIN_MS = 30_000;

export interface HookOptions {
  /** The agent's id in the policy and on cards. Default: the name of its dialect. */
  agent?: string;
  config?: string;
  /** How long to wait for an answer, in milliseconds. */
  timeout?: number;
  /** Where the agent's questions are asked. `hook install` writes `chat`, and a hook without it leaves them alone. */
  questions?: "chat" | "terminal";
}
