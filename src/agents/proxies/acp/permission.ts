import { isAbsolute, resolve } from "node:path";
import { formatPatch, OMIT_HEADERS, structuredPatch } from "diff";
import { isObject, textOr } from "../../../base/shape.ts";
import type { Access } from "../../../policy/effects/part.ts";
import { quote } from "../../../policy/shell/words.ts";
import type { ToolAction } from "../../../policy/tool-verdict.ts";
import type { Requester } from "../../assess.ts";
import type { Editor, FileEdit } from "../../dialects/dialect.ts";
import type { CommandUse, ToolUse } from "../judge.ts";
import { objectOr, objectsIn } from "../messages.ts";
import type { Quirks } from "./quirks.ts";
import { type Session, type ToolCall, updated } from "./sessions.ts";

/** What a permission request asks for, and where. */
export interface Permission extends Pick<Requester, "cwd" | "cwdUncertain" | "purpose"> {
  use: CommandUse | ToolUse;
  toolCallId: unknown;
  /** The agent has begun to report the input, and the rest may name the folder. opencode often asks before it sends that. */
  awaitsInput?: boolean;
  /** The command in the agent's latest update, which may differ from the one that it asked about. */
  reported?: string;
}

interface Diff {
  path: string;
  oldText: string;
  newText: string;
}

const DIFF_MS = 1000;
/** Any other field of a shell's input may change what it does, as an environment or a wider sandbox would. */
const SHELL_FIELDS = ["command", "commands", "cwd", "workdir", "description", "timeout"];
const ACCESS: ReadonlyMap<unknown, Access> = new Map([
  ["read", "read"],
  ["edit", "write"],
  ["delete", "delete"],
]);

function commandIn({ command }: Record<string, unknown>): string | undefined {
  // As shell text, a first word with `=` in it would read as an assignment.
  const isArgv =
    Array.isArray(command) && command.every((word) => typeof word === "string") && !command[0]?.includes("=");
  return textOr(isArgv ? command.map(quote).join(" ") : command);
}

const noteOf = ({ content }: ToolCall): string =>
  objectsIn(content)
    .flatMap((item) => textOr(objectOr(item.content).text) ?? [])
    .join("\n");

const asDiff = ({ type, path, oldText, newText }: Record<string, unknown>): Diff | undefined =>
  type === "diff" && typeof path === "string" && typeof newText === "string"
    ? { path, oldText: textOr(oldText) ?? "", newText }
    : undefined;

const diffsOf = ({ content }: ToolCall): Diff[] => objectsIn(content).flatMap((item) => asDiff(item) ?? []);

/** Undefined for a named tool of which nothing is known. A kind alone is too wide for an entry or a grant to cover. */
function actionsOf(call: ToolCall): ToolAction[] | undefined {
  const access = ACCESS.get(call.kind);
  if (call.kind === "fetch") return [{ effect: "network" }];
  if (!access) return call.name && call.kind !== "execute" ? undefined : [];
  const content = objectsIn(call.content);
  if (content.some((item) => item.type === "diff" && !asDiff(item))) return [];
  const paths = objectsIn(call.locations).map(({ path }) => ({ access, path: textOr(path) ?? "" }));
  // A patch that deletes a file comes as an edit that leaves no text.
  const changed = diffsOf(call).map(({ path, newText }) => ({ access: newText ? "write" : "delete", path }) as const);
  const actions = [...paths, ...changed];
  return actions.every(({ path }) => isAbsolute(path)) ? actions : [];
}

/** Only the lines that change. The agent sends whole files, and the rest of one may be secret. */
function changedLines({ path, oldText, newText }: Diff): string {
  const patch = structuredPatch("", "", oldText, newText, undefined, undefined, { context: 0, timeout: DIFF_MS });
  if (!patch) throw new Error(`The change to ${path} is too large to show`);
  return `${path}\n${formatPatch(patch, OMIT_HEADERS)}`;
}

function inputOf(call: ToolCall, prompt: Record<string, unknown>): object {
  const { title, rawInput, locations, content } = call;
  const diffs = diffsOf(call);
  const paths = objectsIn(locations).filter(({ path }) => !diffs.some((diff) => diff.path === path));
  const other = objectsIn(content).filter((item) => !asDiff(item) && !textOr(objectOr(item.content).text));
  const fields = {
    ...prompt,
    title,
    paths: paths.map(({ path }) => path).join("\n"),
    note: noteOf(call),
    content: other.length > 0 && other,
    changes: diffs.map(changedLines).join(""),
  };
  const shown = Object.fromEntries(Object.entries(fields).filter(([, value]) => value));
  // The tool's own fields are listed beside ours, unless one would hide another.
  const canMerge = isObject(rawInput) && Object.keys(rawInput).every((key) => !Object.hasOwn(fields, key));
  return rawInput === undefined ? shown : { ...shown, ...(canMerge ? rawInput : { input: rawInput }) };
}

/** The agent's diffs, if each starts from the file as it is on this machine. */
function editorOf(diffs: Diff[]): Editor {
  return ({ changes, ...rest }, read) => {
    const edits = diffs.map(({ path, oldText, newText }): FileEdit => {
      const before = read(path);
      if ((before ?? "") !== oldText) throw new Error("The agent has another text");
      return { path, type: before === undefined ? "create" : "edit", before, after: newText };
    });
    return { edits, rest };
  };
}

/** Version 2 of the protocol wraps the tool call in a subject, which may be a command instead. */
function toolCallIn({ toolCall, subject }: Record<string, unknown>): ToolCall {
  const { type, toolCall: wrapped, command, cwd, toolCallId } = objectOr(subject);
  if (type === "command" && !toolCall) return { toolCallId, kind: "execute", rawInput: { command, cwd } };
  return objectOr(toolCall ?? wrapped);
}

export function readPermission(params: Record<string, unknown>, session: Session, quirks: Quirks): Permission {
  const stated = toolCallIn(params);
  const { toolCallId } = stated;
  const earlier = session.calls.get(toolCallId);
  const call = updated(earlier, stated);
  const input = objectOr(call.rawInput);
  const title = call.kind === "execute" ? textOr(call.title) : undefined;
  const command = commandIn(input) ?? (quirks.titleIsCommand ? title : undefined);

  if (command && call.kind === "execute" && Object.keys(input).every((key) => SHELL_FIELDS.includes(key))) {
    // An earlier update may hold more of the input, but one that has another command is out of date.
    const before = objectOr(earlier?.rawInput);
    const { workdir, cwd, description } = { ...(commandIn(before) === command && before), ...input };
    const folder = textOr(workdir) ?? textOr(cwd);
    const note = quirks.readNote?.(noteOf(call));
    const base = session.cwd ?? process.cwd();
    return {
      toolCallId,
      use: { command },
      cwd: resolve(base, folder ?? "."),
      cwdUncertain: !(folder && isAbsolute(folder)) && !(session.cwd && (folder || note?.inSessionFolder)),
      awaitsInput: !folder && isObject(earlier?.rawInput) && commandIn(before) === undefined,
      reported: commandIn(before),
      purpose: textOr(description) ?? note?.purpose,
    };
  }

  const diffs = diffsOf(call);
  const { title: request, description, subject } = params;
  const prompt = { request, reason: description, subject: toolCallId === undefined && subject };
  const use: ToolUse = {
    pluginId: "acp",
    tool: textOr(call.name) ?? textOr(call.kind) ?? "other",
    actions: actionsOf(call),
    input: () => inputOf(call, prompt),
    editor: diffs.length > 0 ? editorOf(diffs) : undefined,
    mayRun: command ?? title,
  };
  return { toolCallId, use, cwd: session.cwd };
}
