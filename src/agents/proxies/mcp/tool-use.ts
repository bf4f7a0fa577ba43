import { effectOfPath } from "../../../policy/effects/effects.ts";
import type { ToolAction } from "../../../policy/tool-verdict.ts";
import type { ToolUse } from "../judge.ts";
import { objectOr } from "../messages.ts";
import { FILE_TOOLS } from "./file-tools.ts";

const PATH_KEY = /path|file/i;

/** A read-only tool can still read a secret, so the arguments that look like paths are tried. */
function secretsNamed(input: Record<string, unknown>): ToolAction[] {
  return Object.entries(input)
    .flatMap(([key, value]): unknown[] => (PATH_KEY.test(key) ? [value].flat() : []))
    .filter((path): path is string => typeof path === "string")
    .filter((path) => effectOfPath("read", path, { cwd: process.cwd() }) === "secret")
    .map((path) => ({ access: "read", path }));
}

/** One call of a server's tool, under the name that an agent's hook would see for it. */
export function toolUseOf(
  server: string,
  name: string,
  input: unknown,
  { localFiles, isReadOnly }: { localFiles?: boolean; isReadOnly: boolean },
): ToolUse {
  const known = localFiles ? FILE_TOOLS.get(name) : undefined;
  const hinted = (): ToolAction[] | undefined =>
    isReadOnly ? [{ effect: "read" }, ...secretsNamed(objectOr(input))] : undefined;
  return {
    pluginId: "mcp",
    tool: `mcp__${server}__${name}`,
    actions: known ? known.actions(objectOr(input)) : hinted(),
    input: () => input ?? {},
    editor: known?.editor,
    mayRead: isReadOnly,
  };
}
