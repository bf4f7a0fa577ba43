import { accessSync, closeSync, constants, openSync, readSync, statSync } from "node:fs";
import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Plan } from "../model/request.ts";
import { type Executable, findExecutable, from, realPathOf } from "../policy/shell/executable.ts";
import { DEFAULT_PATH } from "../policy/shell/segments.ts";
import { pathIn, showWords } from "../policy/shell/words.ts";
import { type JudgedSegment, notFound } from "../policy/verdict.ts";
import type { Assessment } from "./assess.ts";
import { hashFile } from "./file-hash.ts";

export interface Binding {
  /** As the command names it. */
  name: string;
  /** The real path, or null if the name leads nowhere. */
  path: string | null;
  sha256?: string;
}

/** Exactly what an allow permits: the command, its folder, and the files that it runs. */
export interface RunPlan extends Plan {
  /** Null for shell text. */
  argv: string[] | null;
  cwd: string;
  executables: Binding[];
  scripts: Binding[];
}

function scriptOf({ code, cwd }: JudgedSegment): string | undefined {
  const named = code?.from === "file" ? pathIn(code.word, process.env.HOME) : undefined;
  const path = named && realPathOf(from(cwd, named) ?? "");
  return path && statSync(path).isFile() ? path : undefined;
}

/** Why the code that the segment runs cannot be bound to a single file. Undefined if it can. */
function unboundCode(segment: JudgedSegment): string | undefined {
  const { code, role, executable, words } = segment;
  const [name] = showWords(words.slice(0, 1)).split("\n");
  if (role === "package-bin" && !executable) return `${name} is not installed in the project, so it may be downloaded`;
  if (!code || scriptOf(segment)) return undefined;
  return code.from === "file"
    ? `${name} runs ${code.word.value}, which is not a file that can be found now`
    : `${name} runs ${code.what}`;
}

export interface BindingGaps {
  /** Set if `exec` must refuse the command rather than ask about it. */
  refusal?: string;
  /** Everything that the command may run and that the plan cannot pin down. */
  unbound: string[];
}

export function findBindingGaps({ segments, blindSpots, policy }: Assessment): BindingGaps {
  const { security, strictInlineEval, preset } = policy.settings;
  const unbound = [...blindSpots];
  let refusal: string | undefined;
  for (const segment of segments) {
    const { code, executable, role, words, passes } = segment;
    // Under strictInlineEval a person reads inline code, and the text that they read is what runs.
    const why = strictInlineEval.value && code?.from === "inline" ? undefined : unboundCode(segment);
    if (why && !passes && security.value === "allowlist" && preset.value !== "coding") {
      refusal ??=
        `${why}, so there is no one file that an approval could be bound to. ` +
        "Put the code in a script, or trust the command with an allowlist entry (countersign approvals allowlist add)";
    }
    if (why) unbound.push(why);
    else if (!executable && role !== "builtin" && words[0]?.literal)
      unbound.push(`${words[0].value} ${notFound(segment)}`);
  }
  return { refusal, unbound: [...new Set(unbound)] };
}

function isWritable(path: string): boolean {
  try {
    // The owner of a file can always make it writable.
    if (statSync(path).uid !== process.getuid?.()) accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

function headOf(path: string): string {
  try {
    const file = openSync(path, "r");
    const head = Buffer.alloc(256);
    const length = readSync(file, head);
    closeSync(file);
    return head.toString("utf8", 0, length);
  } catch {
    // A program may be executable and yet not readable.
    return "";
  }
}

/** The programs that a script's `#!` line starts. Empty for a binary. */
function shebangOf(path: string): string[] {
  const [program, ...args] = /^#!\s*(.*)/.exec(headOf(path))?.[1]?.trim().split(/\s+/) ?? [];
  if (!program) return [];
  const viaEnv = basename(program) === "env" ? args.find((arg) => !/^-|=/.test(arg)) : undefined;
  return viaEnv ? [program, viaEnv] : [program];
}

/** With `reread`, every file is read again, and no stored hash is trusted. */
export async function makePlan(
  { invocation, cwd, segments, overrides }: Assessment,
  { reread = false } = {},
): Promise<RunPlan> {
  const executables = new Map<string, Binding>();
  const scripts = new Map<string, Binding>();
  const searchPath = overrides.PATH ?? process.env.PATH ?? DEFAULT_PATH;

  const bind = async (name: string, executable: Executable | undefined, folder: string | undefined): Promise<void> => {
    const path = executable?.realPath ?? null;
    const key = `${name}\0${path}`;
    if (executables.has(key)) return;
    const starts = path ? shebangOf(path) : [];
    const mutable = path && (starts.length > 0 || isWritable(path));
    executables.set(key, { name, path, ...(mutable && { sha256: await hashFile(path, reread) }) });
    for (const program of starts) await bind(program, findExecutable(program, folder, searchPath), folder);
  };

  for (const segment of segments) {
    const { words, executable, role, code } = segment;
    if (role !== "builtin") await bind(words[0]?.value ?? "", executable, segment.cwd);
    if (code?.from !== "file") continue;
    const path = scriptOf(segment) ?? null;
    const key = `${code.word.value}\0${path}`;
    if (!scripts.has(key))
      scripts.set(key, { name: code.word.value, path, ...(path && { sha256: await hashFile(path, reread) }) });
  }

  return {
    command: invocation.text,
    argv: typeof invocation.command === "string" ? null : invocation.command,
    cwd,
    ...(Object.keys(overrides).length > 0 && { env: overrides }),
    agentId: invocation.agentId,
    ...(invocation.sessionKey !== undefined && { sessionKey: invocation.sessionKey }),
    executables: [...executables.values()],
    scripts: [...scripts.values()],
  };
}

/** What has changed since the plan was approved. Undefined if nothing has. */
export function changeSince(approved: RunPlan, now: RunPlan): string | undefined {
  if (approved.cwd !== now.cwd) return `The folder is now ${now.cwd}, and the approval was for ${approved.cwd}`;
  for (const kind of ["executables", "scripts"] as const) {
    for (const [index, { name, path, sha256 }] of approved[kind].entries()) {
      const current = now[kind][index];
      if (current?.path !== path) {
        return `${name} now leads to ${current?.path ?? "nothing"}, and when it was asked about it led to ${path ?? "nothing"}`;
      }
      if (current.sha256 !== sha256) return `${path} has changed since it was asked about`;
    }
  }
  return isDeepStrictEqual(approved, now) ? undefined : "What the command starts has changed since it was asked about";
}
