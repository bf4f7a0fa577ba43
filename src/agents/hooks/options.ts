/** With the margin, this fits the 600 seconds that an agent gives a hook whose entry sets no limit. */
export const DEFAULT_WAIT_MS = 570_000;
/** How much longer than the wait the agent lets the hook run. A hook that overruns gives no decision. */
export const MARGIN_MS = 30_000;

export const FALLBACKS = ["terminal", "deny"] as const;

export interface HookOptions {
  /** The agent's id in the policy and on cards. Default: the name of its dialect. */
  agent?: string;
  config?: string;
  /** How long to wait for an answer, in milliseconds. */
  timeout?: number;
  /** Where the agent's questions are asked. `hook install` writes `chat`, and a hook without it leaves them alone. */
  questions?: "chat" | "terminal";
  /** What a prompt leads to if nobody answers it in chat. `hook install` writes `terminal`, and a hook without it denies. */
  fallback?: (typeof FALLBACKS)[number];
  /** `--server`: the server's URL. With this or `tokenFile`, the agent's environment does not choose the server. */
  server?: string;
  /** `--token-file`: the full path of a file that holds the token. */
  tokenFile?: string;
}

/** How long the agent must let the hook run for one of its dialect's events. */
export function timeLimitOf({ waits }: { waits: boolean }, { timeout = DEFAULT_WAIT_MS }: HookOptions): number {
  return (waits ? timeout : 0) + MARGIN_MS;
}
