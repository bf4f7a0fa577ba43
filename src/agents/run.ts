import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { constants } from "node:os";
import { isatty } from "node:tty";
import type { Run } from "../model/request.ts";
import { DEFAULT_PATH } from "../policy/shell/segments.ts";
import { isShell } from "../policy/shell/shells.ts";
import type { Assessment } from "./assess.ts";

const RUNNING_AFTER_MS = 10_000;
const FORWARDED = ["SIGTERM", "SIGHUP", "SIGINT", "SIGQUIT", "SIGUSR1", "SIGUSR2"] as const;
/** With these, a shell runs code or reads text in ways that the analysis did not see. */
const CHANGES_SHELL_BEHAVIOUR =
  /^(BASH_ENV|ENV|BASH_FUNC_.*|SHELLOPTS|BASHOPTS|BASH_COMPAT|EXECIGNORE|POSIXLY_CORRECT|PS4)$/;

export interface Launch {
  file: string;
  argv0: string;
  args: string[];
  env: NodeJS.ProcessEnv;
}

/** How to start the command so that it does what was judged. */
export function launchOf({ invocation, cwd, segments, overrides }: Assessment): Launch {
  const { command } = invocation;
  const inShell = typeof command === "string" || segments.some(({ name }) => isShell(name));
  const inherited = Object.entries(process.env).filter(([name]) => !(inShell && CHANGES_SHELL_BEHAVIOUR.test(name)));
  const env = { PATH: DEFAULT_PATH, ...Object.fromEntries(inherited), ...overrides, PWD: cwd };

  if (typeof command === "string") {
    // Never a shell from PATH, which nobody approved.
    const bash = ["/bin/bash", "/usr/bin/bash"].find((path) => existsSync(path));
    const args = [...(bash ? ["--norc"] : []), "-c", "--", command];
    return { file: bash ?? "/bin/sh", argv0: bash ? "bash" : "sh", args, env };
  }
  const [argv0 = "", ...args] = command;
  const executable = segments[0]?.executable;
  if (!executable) throw new Error(`No executable named ${argv0} can be found`);
  return { file: executable.spelt, argv0, args, env };
}

/** Runs the command on this process's standard streams, and returns its exit code as a shell would give it. */
export async function runCommand(
  { file, argv0, args, env }: Launch,
  report: (run: Run) => Promise<void>,
): Promise<number> {
  const forward = (signal: NodeJS.Signals): void => {
    // A terminal sends these to the command itself, and many programs take a second one as "stop at once".
    const fromKeyboard = (signal === "SIGINT" || signal === "SIGQUIT") && [0, 1, 2].some(isatty);
    if (!fromKeyboard) child.kill(signal);
  };
  for (const signal of FORWARDED) process.on(signal, forward);
  const child = spawn(file, args, { argv0, env, cwd: env.PWD, stdio: "inherit" });
  let reported: Promise<void> | undefined;
  const timer = setTimeout(() => {
    reported = report({ state: "running" });
  }, RUNNING_AFTER_MS);

  const ended = (await once(child, "exit").finally(() => {
    clearTimeout(timer);
    for (const signal of FORWARDED) process.off(signal, forward);
  })) as [number, null] | [null, NodeJS.Signals];
  const [code, signal] = ended;
  const exitCode = signal === null ? code : 128 + constants.signals[signal];
  await reported;
  await report({ state: "finished", exitCode, ...(signal && { signal }) });
  return exitCode;
}
