import { isObject } from "../../base/shape.ts";
import { graveCauses, holdsInEveryMode } from "../../policy/every-mode.ts";
import { describeCauses } from "../../policy/findings.ts";
import {
  type Assessment,
  assess,
  assessTool,
  denial,
  MissingFolderError,
  type Requester,
  type ToolAssessment,
  type ToolInvocation,
} from "../assess.ts";
import { recordUsage } from "../policy-files/usage.ts";
import { openNote } from "./call-notes.ts";
import { deny, fallBack, guardsEveryMode, type HookRun, mayUseDialog, pass, type Result } from "./result.ts";

/** A call with the policy's verdict on it. */
export type Judged = Assessment | (ToolAssessment & { invocation: ToolInvocation });

function requesterOf({ dialect, prompt, options }: HookRun): Requester {
  const { cwd, cwdUncertain, project, sessionId, subagent, purpose } = prompt;
  const agentId = options.agent ?? dialect.name;
  const sessionKey = sessionId && `agent:${agentId}:${sessionId}`;
  return { cwd, cwdUncertain, project, agentId, sessionKey, subagent, purpose, config: options.config };
}

function judgeCall(run: HookRun): Judged {
  const { tool, input, command, innerCommand, network, leavesSandbox } = run.prompt;
  const requester = requesterOf(run);
  if (command !== undefined) {
    // An allowlist entry trusts a command, but not the hosts that it asks to reach.
    return assess({ ...requester, command, text: command, leavesSandbox, ask: network ? "always" : undefined });
  }
  const { tools } = run.dialect;
  const actions = Object.hasOwn(tools, tool) ? tools[tool]?.(isObject(input) ? input : {}) : undefined;
  const invocation = { ...requester, tool, actions };
  const asTool = { ...assessTool(invocation), invocation };
  if (innerCommand === undefined || asTool.verdict === "deny" || !guardsEveryMode(run)) return asTool;
  const asCommand = assess({ ...requester, command: innerCommand, text: innerCommand });
  return holdsInEveryMode(asCommand) ? asCommand : asTool;
}

function refuse(run: HookRun, judged: Judged): Result {
  return judged.unread?.mayAsk ? fallBack(run, denial(judged)) : deny(denial(judged));
}

/** Answers a prompt that the agent would otherwise show. */
async function answerPrompt(run: HookRun, judged: Judged): Promise<Result> {
  if (judged.verdict === "deny") return refuse(run, judged);
  if (judged.verdict === "ask") return (await import("./forward.ts")).askAboutCall(run, judged);
  recordUsage(judged, run.prompt.command ?? run.prompt.tool);
  return run.finish(pass(run));
}

/** Stops what must not pass in any mode, and leaves all else to the agent. It never allows. */
async function guardCall(run: HookRun, judged: Judged): Promise<Result> {
  if (!holdsInEveryMode(judged)) return run.finish(undefined);
  if (judged.verdict === "deny") return refuse(run, judged);
  if (mayUseDialog(run)) {
    // The dialog brings a prompt event, which raises the request. Then the desk and chat can both answer.
    const why = judged.listed?.reason ?? `its effect is ${describeCauses(graveCauses(judged))}`;
    return { behavior: "dialog", message: `Countersign needs a person for this, since ${why}` };
  }
  const result = await (await import("./forward.ts")).askAboutCall(run, judged);
  return result?.behavior === "allow" ? undefined : result;
}

export async function decide(run: HookRun): Promise<Result> {
  const { prompt, options } = run;
  if (prompt.unprompted) openNote(prompt);
  if (prompt.questions) {
    if (prompt.unprompted || options.questions !== "chat") return undefined;
    return (await import("./forward.ts")).askAboutQuestions(run, prompt.questions, requesterOf(run));
  }
  try {
    const judged = judgeCall(run);
    return await (prompt.unprompted ? guardCall(run, judged) : answerPrompt(run, judged));
  } catch (error) {
    // An agent may have deleted the folder that it is in.
    if (error instanceof MissingFolderError) return fallBack(run, error.message);
    throw error;
  }
}
