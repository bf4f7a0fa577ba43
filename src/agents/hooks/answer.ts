import { readFileSync, writeFileSync } from "node:fs";
import { parseDuration } from "../../base/duration.ts";
import { isObject } from "../../base/shape.ts";
import { assess, assessTool, denial } from "../assess.ts";
import type { Dialect, HookDecision, Prompt } from "../dialects/dialect.ts";
import { dialectNamed } from "../dialects/index.ts";
import { recordUsage } from "../policy-files/usage.ts";
import { deny } from "./deny.ts";
import type { HookOptions } from "./options.ts";

// This runs at every prompt, so it must load quickly. The code for asking a person is imported only when it is needed.

function parseEvent(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    // The parser's own message quotes the input, which may hold a secret.
    throw new Error("The hook's input is not JSON");
  }
}

async function decide(dialect: Dialect, prompt: Prompt, options: HookOptions): Promise<HookDecision | undefined> {
  const { name, tools } = dialect;
  const { tool, input, command, questions, network, leavesSandbox } = prompt;
  const { cwd, cwdUncertain, project, sessionId, subagent, purpose } = prompt;
  const agentId = options.agent ?? name;
  const sessionKey = sessionId && `agent:${agentId}:${sessionId}`;
  const requester = { cwd, cwdUncertain, project, agentId, sessionKey, subagent, purpose, config: options.config };
  if (questions) {
    if (options.questions !== "chat") return undefined;
    return (await import("./forward-prompt.ts")).askQuestions(prompt, questions, name, requester, options);
  }
  if (command === undefined) {
    const actions = Object.hasOwn(tools, tool) ? tools[tool]?.(isObject(input) ? input : {}) : undefined;
    const invocation = { ...requester, tool, actions };
    const assessment = assessTool(invocation);
    if (assessment.verdict === "deny") return deny(denial(assessment));
    if (assessment.verdict === "ask") {
      const { askAboutTool } = await import("./forward-prompt.ts");
      return askAboutTool(prompt, dialect, invocation, assessment, options);
    }
    recordUsage(assessment, tool);
    return { behavior: "allow" };
  }

  const assessment = assess({
    ...requester,
    command,
    text: command,
    leavesSandbox,
    // An allowlist entry trusts a command, but not the hosts that it asks to reach.
    ask: network ? "always" : undefined,
  });
  if (assessment.verdict === "deny") return deny(denial(assessment));
  if (assessment.verdict === "ask")
    return (await import("./forward-prompt.ts")).askAboutCommand(prompt, assessment, options);
  recordUsage(assessment, command);
  return { behavior: "allow" };
}

/** Answers the prompt on standard input. Any error becomes a denial, because a hook that crashes gives no decision. */
export async function answerHook(dialect: Dialect, options: HookOptions): Promise<void> {
  let prompt: Prompt | undefined;
  let decision: HookDecision | undefined;
  try {
    prompt = dialect.readEvent(parseEvent(readFileSync(0, "utf8")));
    decision = prompt && (await decide(dialect, prompt, options));
  } catch (error) {
    // A question runs nothing, so it is left to the agent's own dialog.
    if (!prompt?.questions) decision = deny((error as Error).message);
  }
  if (decision) writeFileSync(1, `${JSON.stringify(dialect.writeDecision(decision, prompt))}\n`);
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
