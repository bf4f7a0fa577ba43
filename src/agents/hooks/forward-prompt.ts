import { isObject } from "../../base/shape.ts";
import { visible } from "../../base/visible.ts";
import type { PluginRequest } from "../../model/request.ts";
import { ONCE_OR_DENY } from "../../model/terms.ts";
import { askPerson, interruption } from "../ask-person.ts";
import {
  type Assessment,
  assessTool,
  denial,
  listWarnings,
  refusal,
  type ToolAssessment,
  type ToolInvocation,
} from "../assess.ts";
import { obtainClearance } from "../clearance.ts";
import type { HookDecision, Prompt } from "../dialects/dialect.ts";
import { deny } from "./deny.ts";
import { DEFAULT_WAIT_MS, type HookOptions, MARGIN_MS } from "./options.ts";

const onNotice = (line: string): void => console.error(visible(line));

const ORPHAN_CHECK_MS = 1000;

/** Waits until the hook is told to end, the agent is gone, or the agent's own limit is near. */
async function whileAgentWaits<T>(timeoutMs: number, wait: (signal: AbortSignal) => Promise<T>): Promise<T> {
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

export async function askAboutCommand(
  { network, leavesSandbox }: Prompt,
  assessment: Assessment,
  { timeout: timeoutMs = DEFAULT_WAIT_MS }: HookOptions,
): Promise<HookDecision> {
  const warnings = [
    ...(leavesSandbox ? ["It would run outside the agent's sandbox"] : []),
    ...(network ? [`It would get network access to ${network}`] : []),
  ];
  const clearance = await whileAgentWaits(timeoutMs, (signal) =>
    obtainClearance(assessment, { signal, timeoutMs, warnings, onNotice }),
  );
  return clearance.cleared ? { behavior: "allow" } : deny(clearance.reason);
}

/** One field a line. Text keeps its line breaks, indented so that it cannot pass for another field. */
function showInput(input: unknown): string {
  const show = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value ?? null, null, 2));
  if (!isObject(input)) return show(input);
  const field = ([key, value]: [string, unknown]): string => {
    const lines = show(value).split("\n");
    const name = /^[\w.-]+$/.test(key) ? key : JSON.stringify(key);
    return lines.length === 1 ? `${name}: ${lines[0]}` : [`${name}:`, ...lines].join("\n  ");
  };
  return Object.entries(input).map(field).join("\n");
}

export async function askAboutTool(
  { tool, input, cwd }: Prompt,
  pluginId: string,
  invocation: ToolInvocation,
  assessment: ToolAssessment,
  { timeout: timeoutMs = DEFAULT_WAIT_MS }: HookOptions,
): Promise<HookDecision> {
  const request: PluginRequest = {
    kind: "plugin",
    pluginId,
    agentId: invocation.agentId,
    sessionKey: invocation.sessionKey,
    project: assessment.project,
    findings: assessment.findings,
    ...(assessment.listed && { warnings: listWarnings(assessment) }),
    toolName: tool,
    title: `Use ${tool}`,
    description: cwd && `In ${cwd}`,
    detail: showInput(input) || undefined,
    // An entry would trust the tool with any input, for good. A grant does that for a time.
    allowedDecisions: [...ONCE_OR_DENY],
    timeoutMs,
  };
  const reply = await whileAgentWaits(timeoutMs, (signal) => askPerson(request, { signal, onNotice }));
  if (reply.outcome !== "allowed") return deny(refusal(assessment, reply.reason));
  // The policy may have changed during the wait.
  const now = assessTool(invocation);
  return now.verdict === "deny" ? deny(denial(now)) : { behavior: "allow" };
}
