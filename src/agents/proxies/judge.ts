import type { ToolAction } from "../../policy/tool-verdict.ts";
import { assess, assessTool, denial, type Requester, type ToolAssessment } from "../assess.ts";
import { type Clearance, type ClearanceOptions, obtainClearance } from "../clearance.ts";
import type { Editor } from "../dialects/dialect.ts";
import { recordUsage } from "../policy-files/usage.ts";
import { obtainToolClearance } from "../tool-clearance.ts";

export interface ProxyOptions {
  /** The agent's id in the policy and on cards. */
  agent: string;
  config?: string;
  /** How long to wait for an answer, in milliseconds. */
  timeout?: number;
}

export interface CommandUse {
  command: string;
}

export interface ToolUse {
  /** The card's name for where the tool comes from. */
  pluginId: string;
  tool: string;
  actions?: ToolAction[];
  /** What the card shows. It is worked out only if someone is asked. */
  input(): unknown;
  editor?: Editor;
  /** Set if the user has said that it may pass when all that it does is read. */
  mayRead?: boolean;
  /** Text that it may run as a command. The policy can deny it for that, but never allow it. */
  mayRun?: string;
}

export type Ruling =
  | { verdict: "allow" }
  | { verdict: "deny"; reason: string }
  | { verdict: "ask"; ask(options: ClearanceOptions): Promise<Clearance> };

const refusalFor = (error: unknown): Clearance => ({ cleared: false, reason: (error as Error).message });

function judgeCommand({ command }: CommandUse, requester: Requester): Ruling {
  const assessment = assess({ ...requester, command, text: command });
  if (assessment.verdict === "deny") return { verdict: "deny", reason: denial(assessment) };
  if (assessment.verdict === "ask")
    return { verdict: "ask", ask: (options) => obtainClearance(assessment, options).catch(refusalFor) };
  recordUsage(assessment, command);
  return { verdict: "allow" };
}

const onlyReads = ({ findings }: ToolAssessment): boolean =>
  !findings.mustAsk && findings.effects.every(({ effect }) => effect === "read");

function judgeTool({ pluginId, tool, actions, input, editor, mayRead, mayRun }: ToolUse, requester: Requester): Ruling {
  const asCommand = mayRun ? assess({ ...requester, command: mayRun, text: mayRun }) : undefined;
  if (asCommand?.verdict === "deny") return { verdict: "deny", reason: denial(asCommand) };
  const invocation = { ...requester, tool, actions };
  const assessment = assessTool(invocation);
  if (assessment.verdict === "deny") return { verdict: "deny", reason: denial(assessment) };
  if (assessment.verdict === "ask" && !(mayRead && onlyReads(assessment))) {
    const ask = async (options: ClearanceOptions): Promise<Clearance> =>
      obtainToolClearance(
        { pluginId, input: input(), openEditor: async () => editor },
        invocation,
        assessment,
        options,
      );
    return { verdict: "ask", ask: (options) => ask(options).catch(refusalFor) };
  }
  recordUsage(assessment, tool);
  return { verdict: "allow" };
}

/** Judges by the policy files as they are now. It does not wait, so calls that pass keep their order. Any error denies. */
export function judge(use: CommandUse | ToolUse, requester: Requester): Ruling {
  try {
    return "command" in use ? judgeCommand(use, requester) : judgeTool(use, requester);
  } catch (error) {
    return { verdict: "deny", reason: (error as Error).message };
  }
}
