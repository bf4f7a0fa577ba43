import { readFileSync, writeFileSync } from "node:fs";
import { parseDuration } from "../../base/duration.ts";
import { assess, denial } from "../assess.ts";
import { stampUsage } from "../policy-files/usage.ts";
import { type AgentName, deny, HOOK_EVENT, type HookDecision, type HookOptions, isAgentName } from "./agents.ts";
import { readPrompt } from "./prompt.ts";

// This runs at every prompt. Whatever only a question to a person needs is behind the import of forward-prompt.ts.

/** Undefined leaves the prompt to the agent's own dialog. */
async function decide(name: AgentName, options: HookOptions): Promise<HookDecision | undefined> {
  const prompt = readPrompt(readFileSync(0, "utf8"));
  const { tool, command, cwd, sessionId, network } = prompt;
  // This prompt wants an answer in words, which a card cannot give.
  if (tool === "AskUserQuestion") return undefined;
  const agentId = options.agent ?? name;
  const sessionKey = sessionId && `agent:${agentId}:${sessionId}`;
  if (command === undefined) {
    const { askAboutTool } = await import("./forward-prompt.ts");
    return askAboutTool(prompt, { pluginId: name, agentId, sessionKey }, options);
  }

  const assessment = assess({
    command,
    text: command,
    cwd,
    // Codex reports its session's folder, and lets the model pick another for each command.
    anywhere: name === "codex",
    // An entry for a command says nothing of the hosts that it may reach.
    ask: network ? "always" : undefined,
    agentId,
    sessionKey,
    config: options.config,
  });
  if (assessment.verdict === "deny") return deny(denial(assessment));
  if (assessment.verdict === "ask")
    return (await import("./forward-prompt.ts")).askAboutCommand(prompt, assessment, options);
  stampUsage(assessment, command);
  return { behavior: "allow" };
}

/** Answers the prompt on standard input. A failure is a denial that says why, since a hook that fails decides nothing. */
export async function answerHook(name: AgentName, options: HookOptions): Promise<void> {
  const decision = await decide(name, options).catch((error: Error) => deny(error.message));
  if (decision)
    writeFileSync(1, `${JSON.stringify({ hookSpecificOutput: { hookEventName: HOOK_EVENT, decision } })}\n`);
}

/** The words after `hook`, as `hook install` writes them. Anything else is left to the full command line. */
export function readHookCall([name, ...words]: string[]): { name: AgentName; options: HookOptions } | undefined {
  if (!isAgentName(name)) return undefined;
  const options: HookOptions = {};
  for (let at = 0; at < words.length; at += 2) {
    const [flag, value] = words.slice(at);
    if (!value) return undefined;
    if (flag === "--agent") options.agent = value;
    else if (flag === "--config") options.config = value;
    else if (flag === "--timeout" && parseDuration(value)) options.timeout = parseDuration(value);
    else return undefined;
  }
  return { name, options };
}
