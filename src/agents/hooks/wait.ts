import { setTimeout as sleep } from "node:timers/promises";
import { visible } from "../../base/visible.ts";
import { interruption, type WaitOptions } from "../ask-person.ts";
import type { DialogAnswer } from "../dialects/dialect.ts";
import { DEFAULT_WAIT_MS, MARGIN_MS } from "./options.ts";
import { fallBack, type HookRun, type Result } from "./result.ts";

export const onNotice = (line: string): void => console.error(visible(line));

export interface Asking extends WaitOptions {
  timeoutMs: number;
}

/** The agent's own dialog, where it shows while the hook waits. */
export interface Dialog {
  readAnswer(): DialogAnswer | undefined;
  /** Resolves to whether the server has the answer now. */
  report(answer: DialogAnswer): Promise<boolean>;
}

const CHECK_MS = 100;
const OUT_OF_TIME = "The hook's time ran out";

/** Resolves with why the wait must end, or with undefined once `signal` is aborted or the dialog is answered. */
async function watch(signal: AbortSignal, deadline: number, isAnswered: () => boolean): Promise<string | undefined> {
  const parent = process.ppid;
  while (!signal.aborted && !isAnswered()) {
    if (process.ppid !== parent) return "The agent has gone";
    if (performance.now() > deadline) return OUT_OF_TIME;
    await sleep(CHECK_MS, undefined, { signal }).catch(() => {});
  }
  return undefined;
}

/** Waits until the hook is told to end, the agent is gone, its dialog is answered, or its time limit is near. */
export async function whileAgentWaits(
  run: HookRun,
  dialog: Dialog | undefined,
  wait: (asking: Asking) => Promise<Result>,
): Promise<Result> {
  const { timeout: timeoutMs = DEFAULT_WAIT_MS } = run.options;
  const { controller: watching, release } = interruption();
  const waiting = new AbortController();
  let answer: DialogAnswer | undefined;
  const isAnswered = (): boolean => {
    answer ??= dialog?.readAnswer();
    return answer !== undefined;
  };

  // The answer is reported before the wait is ended, so that the card never reads as only withdrawn.
  const reported = watch(watching.signal, timeoutMs + MARGIN_MS / 2, isAnswered).then(async (reason) => {
    // A no at the terminal also signals the hook.
    const isReported = isAnswered() && answer && (await dialog?.report(answer));
    waiting.abort(reason ?? watching.signal.reason ?? "It was answered at the terminal");
    return isReported;
  });
  // Some steps cannot be stopped, such as reading a file on a disk that hangs, and an overrun may run the tool.
  const mustAnswer = run.prompt.unprompted || run.dialect.runsWithoutDecision;
  const lastMoment = timeoutMs + MARGIN_MS * 0.8 - performance.now();
  const backstop = mustAnswer ? setTimeout(() => run.finish(fallBack(run, OUT_OF_TIME)), lastMoment) : undefined;
  try {
    const result = await wait({ signal: waiting.signal, timeoutMs, onNotice }).finally(() => watching.abort());
    // The request may not have been stored yet at the first try.
    if (!(await reported) && answer) await dialog?.report(answer);
    return answer ? undefined : result;
  } finally {
    clearTimeout(backstop);
    release();
  }
}
