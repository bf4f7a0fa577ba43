import { type ExecFileException, execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Dialect } from "../../agents/dialects/dialect.ts";
import { DIALECTS } from "../../agents/dialects/index.ts";
import type { Remark } from "../../agents/dialects/settings.ts";
import { type Survey, survey } from "../../agents/hooks/install.ts";
import { DEFAULT_WAIT_MS, timeLimitOf } from "../../agents/hooks/options.ts";
import { fatalFault, SettingsError } from "../../agents/hooks/settings-file.ts";
import { formatDuration } from "../../base/duration.ts";
import { mask } from "../../base/mask.ts";
import { quote } from "../../policy/shell/words.ts";
import { type Finding, ok, problem } from "./finding.ts";

interface Examined extends Survey {
  /** The command that brings this hook up to date. */
  reinstall: string;
}

const MAX_ERROR_LENGTH = 300;

/** Runs it as an agent does, but with no event on its input, so that it has nothing to ask about. */
async function run(command: string, timeoutMs: number): Promise<{ stdout: string } | { failure: string }> {
  const running = promisify(execFile)("/bin/sh", ["-c", command], { timeout: timeoutMs, killSignal: "SIGKILL" });
  running.child.stdin?.end();
  return running.catch(({ killed, signal, code, stderr = "" }: ExecFileException) => {
    if (killed) return { failure: `it did not end within ${formatDuration(timeoutMs)}` };
    const lines = stderr.trim().split("\n");
    const cause = mask(lines.find((line) => /^\w*Error\b/.test(line)) ?? lines[0] ?? "").slice(0, MAX_ERROR_LENGTH);
    return { failure: `it ends with ${signal ?? `exit code ${code}`}${cause && `: ${cause}`}` };
  });
}

async function running({ reinstall }: Examined, command: string, timeoutMs: number): Promise<Remark[]> {
  const plain = await run(command, timeoutMs);
  if ("failure" in plain)
    return [{ level: "problem", text: `the hook does not run: ${plain.failure}`, fix: reinstall }];
  const checked = await run(`${command} --check`, timeoutMs);
  const runs: Remark = { level: "ok", text: "the hook runs" };
  if ("stdout" in checked && checked.stdout.startsWith("[")) return [runs, ...JSON.parse(checked.stdout)];
  const text = "its server was not tried, since it starts an older copy of Countersign or is too slow";
  return [runs, { level: "warning", text, fix: reinstall }];
}

function* form({ dialect, agent, file, ours, wrapped, reinstall }: Examined): Generator<Remark> {
  const fault = fatalFault(agent, file);
  if (fault) yield { level: "problem", text: `${dialect.title} cannot parse ${file.path}`, fix: `on ${fault}` };
  for (const { event } of wrapped) {
    const text = `a command of your own under ${event} starts the hook, and was not checked`;
    yield { level: "warning", text, fix: `remove it, and ${reinstall}` };
  }
  if (ours.length === 0) return;

  const missing = dialect.events.map(({ name }) => name).filter((name) => !ours.some(({ event }) => event === name));
  const lacks = [
    ...(missing.length > 0 ? [`it is not installed for ${missing.join(", ")}`] : []),
    ...(ours.some(({ options }) => !options.fallback) ? ["it denies whatever nobody answers in chat"] : []),
  ];
  if (lacks.length > 0) {
    yield { level: "warning", text: `the hook is of an older form: ${lacks.join(", and ")}`, fix: reinstall };
  }
  for (const { event, matcher } of ours) {
    if (!matcher || ["*", ".*"].includes(matcher)) continue;
    yield { level: "warning", text: `${event} reaches the hook only for ${matcher}`, fix: "remove that matcher" };
  }
  if (ours.some(({ variables }) => variables.COUNTERSIGN_TOKEN)) {
    const text = `${file.path} holds a token, which the agent can read`;
    yield { level: "warning", text, fix: `save it in a file, and ${reinstall} --token-file FILE` };
  }
}

function timeLimits({ dialect, agent, ours, reinstall }: Examined): Remark[] {
  const waiting = ours.filter(({ event }) => dialect.events.some(({ name, waits }) => waits && name === event));
  return waiting.map(({ options, timeoutMs: limit = agent.defaultTimeoutMs }) => {
    const wait = options.timeout ?? DEFAULT_WAIT_MS;
    const text = `the hook waits up to ${formatDuration(wait)}, and ${dialect.title} ends it after ${formatDuration(limit)}`;
    if (limit >= timeLimitOf({ waits: true }, options)) return { level: "ok", text };
    const [level, result] = dialect.runsWithoutDecision
      ? (["problem", "the tool may run with no answer"] as const)
      : (["warning", "a late answer is lost"] as const);
    return { level, text: `${text}, so ${result}`, fix: reinstall };
  });
}

async function remarksOn(dialect: Dialect, settings: string | undefined, timeoutMs: number): Promise<Remark[]> {
  const found = await survey(dialect, settings);
  const { agent, file, ours, wrapped, isOurs } = found;
  if (ours.length + wrapped.length === 0) return [];
  const reinstall = `run countersign hook install ${dialect.name}${settings ? ` --settings ${quote(file.path)}` : ""}`;
  const examined = { ...found, reinstall };
  const commands = [...new Set(ours.map(({ command }) => command))];
  const runs = await Promise.all(commands.map((command) => running(examined, command, timeoutMs)));
  const own = ours.length > 0 ? agent.inspect?.({ path: file.path, settings: file.content, isOurs }) : undefined;
  return [...runs.flat(), ...form(examined), ...(own ?? []), ...timeLimits(examined)];
}

function unreadable(error: Error): Remark {
  const text = error instanceof SettingsError ? `${error.path}: ${error.faults.join("; ")}` : error.message;
  return { level: "warning", text: `its hooks were not checked. ${text}`, fix: "correct that file" };
}

function findingOf(subject: string, { level, text, fix = "" }: Remark): Finding {
  return level === "ok" ? ok(subject, text) : problem(level === "problem" ? "failure" : level, subject, text, fix);
}

/**
 * Checks the hooks in each agent's user settings, or in one file. It never looks in a project by itself, since it runs
 * what it finds.
 */
export async function checkHooks(settings: string | undefined, timeoutMs: number): Promise<Finding[]> {
  const findings: Finding[] = [];
  const unread: Finding[] = [];
  for (const dialect of DIALECTS) {
    try {
      const remarks = await remarksOn(dialect, settings, timeoutMs);
      const distinct = new Map(remarks.map((each) => [each.text, each])).values();
      findings.push(...distinct.map((remark) => findingOf(dialect.title, remark)));
    } catch (error) {
      unread.push(findingOf(settings ?? dialect.title, unreadable(error as Error)));
    }
  }
  if (!settings) return [...findings, ...unread];
  // One agent's file need not fit another's format.
  if (findings.length > 0) return findings;
  return [unread[0] ?? problem("warning", settings, "it has no hook of Countersign's", "add one with hook install")];
}
