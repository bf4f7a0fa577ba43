import { isAbsolute } from "node:path";
import { isObject } from "../base/shape.ts";
import type { PluginRequest } from "../model/request.ts";
import { ONCE_OR_DENY } from "../model/terms.ts";
import { effectOfPath } from "../policy/effects/effects.ts";
import { isMcpName, namesTool } from "../policy/lists.ts";
import { realPathOf } from "../policy/shell/executable.ts";
import { askPerson } from "./ask-person.ts";
import { assessTool, denial, listWarnings, refusal, type ToolAssessment, type ToolInvocation } from "./assess.ts";
import { type Clearance, type ClearanceOptions, reporterFor } from "./clearance.ts";
import type { Editor } from "./dialects/dialect.ts";
import type { Preview } from "./hooks/changes.ts";
import { showInput, sizeFault } from "./hooks/tool-input.ts";
import { contextOf } from "./request-context.ts";

const ASSUMED_FOLDER = "The diff assumes the folder shown. The agent may apply it in another";
const FILE_CHANGED = "A file changed during the wait, so this is not the approved change. Read it, and try again";

/** What a card shows of a tool's use. */
export interface ShownTool {
  pluginId: string;
  input: unknown;
  openEditor(): Promise<Editor | undefined>;
}

const writtenPaths = ({ actions = [] }: ToolInvocation): string[] =>
  actions.flatMap((action) => ("access" in action && ["write", "delete"].includes(action.access) ? action.path : []));

/** Where the paths that a tool writes lead now. It differs once one of them is made, removed or linked elsewhere. */
function destinations(invocation: ToolInvocation): string {
  const inFolder = (path: string): string => (isAbsolute(path) ? path : `${invocation.cwd ?? "."}/${path}`);
  return JSON.stringify(writtenPaths(invocation).map((path) => realPathOf(inFolder(path))));
}

/** The code for diffs is loaded only for a tool that changes files. */
async function preview(
  { input, openEditor }: ShownTool,
  invocation: ToolInvocation,
  { surroundings }: ToolAssessment,
): Promise<Preview> {
  const editor = writtenPaths(invocation).length > 0 && (await openEditor());
  if (!editor || !isObject(input)) return { rest: input };
  // A file that guards the agent, such as its settings or a shell's profile, often holds tokens too.
  const isSecret = (path: string): boolean =>
    (["read", "write"] as const).some((access) => effectOfPath(access, path, surroundings) === "secret");
  // An agent that is sure of its folder sends full paths.
  const folder = invocation.cwdUncertain ? surroundings.cwd : undefined;
  return (await import("./hooks/changes.ts")).previewEdits(editor, input, { folder, isSecret });
}

/** An entry that lacks its `kind` allows nothing. Whoever wrote it wonders why a card comes, so the card says. */
function entryWarnings({ tool }: ToolInvocation, { policy }: ToolAssessment): string[] {
  const meant = policy.allowlist.find(
    ({ kind, pattern }) => !kind && (isMcpName(pattern) || /^[A-Z]|_/.test(pattern)) && namesTool(pattern, tool),
  );
  if (!meant) return [];
  return [
    `The allowlist entry ${meant.pattern.slice(0, 200)} is taken for a program. For a tool it needs "kind": "tool"`,
  ];
}

/** Gets a decision on a tool's use whose verdict is `ask`. An allow counts only if the files are still as shown. */
export async function obtainToolClearance(
  shown: ShownTool,
  invocation: ToolInvocation,
  assessment: ToolAssessment,
  asking: ClearanceOptions,
): Promise<Clearance> {
  const { pluginId, input } = shown;
  const { tool, cwd } = invocation;
  const tooLarge = sizeFault(input);
  if (tooLarge) return { cleared: false, reason: tooLarge, unanswered: true };
  const shownDestinations = destinations(invocation);
  const { changes, rest, note, isStale } = await preview(shown, invocation, assessment);
  const warnings = [...listWarnings(assessment), ...entryWarnings(invocation, assessment)];
  const plain: PluginRequest = {
    kind: "plugin",
    pluginId,
    ...contextOf(invocation, assessment.surroundings),
    findings: assessment.findings,
    ...(warnings.length > 0 && { warnings }),
    toolName: tool,
    title: `Use ${tool}`,
    description: [cwd && `In ${cwd}`, note].filter(Boolean).join("\n") || undefined,
    detail: showInput(input),
    // An entry would trust the tool with any input, for good. A grant does that for a time.
    allowedDecisions: [...ONCE_OR_DENY],
    timeoutMs: asking.timeoutMs,
  };
  const request = changes ? { ...plain, changes, detail: showInput(rest) } : plain;
  // With full paths, the folder adds nothing.
  if (changes && writtenPaths(invocation).every((path) => isAbsolute(path))) request.description = note;
  else if (changes) request.warnings = [...(plain.warnings ?? []), ASSUMED_FOLDER];

  const reply = await askPerson(request, asking, plain);
  if (reply.outcome !== "allowed")
    return { cleared: false, reason: refusal(assessment, reply.reason), unanswered: reply.outcome !== "denied" };

  const report = reporterFor(reply);
  // The policy or the files may have changed during the wait.
  const now = assessTool(invocation);
  const hasChanged = !reply.atOnce && (destinations(invocation) !== shownDestinations || isStale?.());
  if (now.verdict !== "deny" && !hasChanged) return { cleared: true, report };
  const reason = now.verdict === "deny" ? denial(now) : FILE_CHANGED;
  await report({ state: "refused", reason });
  return { cleared: false, reason };
}
