import { cancel, confirm, intro, isCancel, log, outro, password, select, text } from "@clack/prompts";
import { visible } from "../../base/visible.ts";

export class Cancelled extends Error {}

function answered<T>(answer: T): Exclude<T, symbol> {
  if (isCancel(answer)) throw new Cancelled();
  return answer as Exclude<T, symbol>;
}

/** A pasted value often includes spaces or surrounding quotes. */
const tidy = (answer: string): string => answer.trim().replace(/^(["'])(.*)\1,?$/, "$2");

/** The person who runs `init`. Each wait ends with `Cancelled` when they press Ctrl-C. */
export class Dialogue {
  readonly canAsk = Boolean(process.stdin.isTTY && process.stdout.isTTY);
  readonly #stop = new AbortController();
  readonly signal: AbortSignal = this.#stop.signal;

  constructor() {
    for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => this.#stop.abort(new Cancelled()));
  }

  /** The first line, or the last. */
  frame(part: "intro" | "outro" | "cancel", line: string): void {
    ({ intro, outro, cancel })[part](visible(line));
  }

  tell(tone: "info" | "step" | "success" | "warn" | "error", ...lines: string[]): void {
    log[tone](visible(lines.join("\n")));
  }

  async wait<T>(work: Promise<T>): Promise<T> {
    const stopped = new Promise<never>((_, reject) => {
      this.signal.addEventListener("abort", () => reject(this.signal.reason));
      this.signal.throwIfAborted();
    });
    return Promise.race([stopped, work]);
  }

  async choose(message: string, labels: Record<string, string>, initialValue?: string): Promise<string> {
    const options = Object.entries(labels).map(([value, label]) => ({ value, label: visible(label) }));
    return answered(await select({ message: visible(message), options, initialValue, signal: this.signal }));
  }

  async confirm(message: string): Promise<boolean> {
    return answered(await confirm({ message: visible(message), signal: this.signal }));
  }

  /** An empty answer keeps the earlier one. */
  async ask(question: string, { secret, earlier }: { secret: boolean; earlier?: string }): Promise<string> {
    const { signal } = this;
    const message = visible(question);
    const validate = (answer = ""): string | undefined => (earlier || tidy(answer) ? undefined : "It is required.");
    const answer = secret
      ? await password({ message: earlier ? `${message} (Enter keeps the last one)` : message, validate, signal })
      : await text({ message, initialValue: earlier, validate, signal });
    return tidy(answered(answer) ?? "") || (earlier ?? "");
  }
}
