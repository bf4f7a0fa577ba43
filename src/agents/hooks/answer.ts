import { readFileSync, writeFileSync } from "node:fs";
import { parseDuration } from "../../base/duration.ts";
import type { Dialect, Ending, Prompt } from "../dialects/dialect.ts";
import { dialectNamed } from "../dialects/index.ts";
import { closeNote, takeUnsent } from "./call-notes.ts";
import { decide } from "./decide.ts";
import type { HookOptions } from "./options.ts";
import type { RunReport } from "./reports.ts";
import { deny, type Result } from "./result.ts";

// This runs at every tool call, so it must load quickly. The code that needs the server is imported only on use.

function parseEvent(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    // The parser's own message quotes the input, which may hold a secret.
    throw new Error("The hook's input is not JSON");
  }
}

/** Most calls have no card, and then nothing more is loaded. */
async function noteEnding(ending: Ending, dialect: Dialect, options: HookOptions): Promise<void> {
  const state = closeNote(ending);
  const reports = takeUnsent<RunReport>(options);
  const hasCard = state !== undefined && state !== "seen";
  if (!hasCard && reports.length === 0) return;
  const { reportOf, reportRuns } = await import("./forward.ts");
  if (hasCard) reports.unshift(await reportOf(ending, state, dialect));
  await reportRuns(reports, options);
}

/** Answers the event on standard input. Any error becomes a denial, because a hook that crashes gives no decision. */
export async function answerHook(dialect: Dialect, options: HookOptions): Promise<void> {
  let event: unknown;
  let prompt: Prompt | undefined;
  const print = (result: Result): void => {
    if (!result) return;
    const output =
      result.behavior === "dialog"
        ? dialect.writeHandover?.(result.message, event)
        : dialect.writeDecision(result, prompt, event);
    if (output) writeFileSync(1, `${JSON.stringify(output)}\n`);
  };
  const finish = (result: Result): never => {
    print(result);
    process.exit(0);
  };

  try {
    event = parseEvent(readFileSync(0, "utf8"));
    const ending = dialect.readEnding?.(event);
    if (ending) return await noteEnding(ending, dialect, options);
    prompt = dialect.readEvent(event);
    print(prompt && (await decide({ dialect, prompt, options, finish })));
  } catch (error) {
    // A question runs nothing, so it is left to the agent's own dialog.
    if (!prompt?.questions) print(deny((error as Error).message));
  }
}

/** Parses the words after `hook`, as `hook install` writes them. Undefined leaves anything else to the full CLI. */
export function readHookCall([name, ...words]: string[]): { dialect: Dialect; options: HookOptions } | undefined {
  const dialect = dialectNamed(name);
  if (!dialect) return undefined;
  const options: HookOptions = {};
  for (let at = 0; at < words.length; at += 2) {
    const [flag, value] = words.slice(at);
    if (!value) return undefined;
    if (flag === "--agent") options.agent = value;
    else if (flag === "--config") options.config = value;
    else if (flag === "--timeout" && parseDuration(value)) options.timeout = parseDuration(value);
    else if (flag === "--questions" && (value === "chat" || value === "terminal")) options.questions = value;
    else if (flag === "--fallback" && (value === "terminal" || value === "deny")) options.fallback = value;
    else if (flag === "--server") options.server = value;
    else if (flag === "--token-file") options.tokenFile = value;
    else return undefined;
  }
  return { dialect, options };
}
