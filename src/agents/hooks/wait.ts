import { visible } from "../../base/visible.ts";
import { interruption } from "../ask-person.ts";
import { MARGIN_MS } from "./options.ts";

export const onNotice = (line: string): void => console.error(visible(line));

const ORPHAN_CHECK_MS = 1000;

/** Waits until the hook is told to end, the agent is gone, or the agent's own limit is near. */
export async function whileAgentWaits<T>(timeoutMs: number, wait: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const { controller, release } = interruption();
  const parent = process.ppid;
  const watch = setInterval(() => {
    if (process.ppid !== parent) controller.abort("The agent has gone");
    if (performance.now() > timeoutMs + MARGIN_MS / 2) controller.abort("The hook's time ran out");
  }, ORPHAN_CHECK_MS);
  try {
    return await wait(controller.signal);
  } finally {
    clearInterval(watch);
    release();
  }
}
