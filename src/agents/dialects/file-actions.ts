import type { Access } from "../../policy/effects/part.ts";
import type { ToolAction } from "../../policy/tool-verdict.ts";

// What the file tools of any agent do. No actions means that the input cannot be read.

/** A path with white space around it is not read, since the agent may trim it or not. */
export const onFile = (access: Access, path: unknown): ToolAction[] =>
  typeof path === "string" && path && path === path.trim() ? [{ access, path }] : [];

/** Each name that a glob spells, as `*.{ts,env}` spells `*.env`. `.e*` stands for `.env` too. */
function namesIn(glob: string): string[] {
  const [, before = "", choices, after = ""] = /^([^{]*)\{([^}]*)\}(.*)$/s.exec(glob) ?? [];
  const names = choices?.split(",").map((choice) => before + choice + after) ?? glob.split(/[\s,]+/);
  return names.flatMap((name) => (/(^|\/)\.(e|en)?\*$/.test(name) ? [name, ".env"] : name));
}

/** A search of a folder. Its glob may name secret files, or lead out of the folder. */
export function search(access: Access, folder: unknown, glob: unknown): ToolAction[] {
  const path = typeof folder === "string" && folder ? folder : ".";
  if (path !== path.trim()) return [];
  if (typeof glob !== "string" || !glob) return [{ access, path }];
  if (/[{,]\s*[/~]|\.\./.test(glob)) return [];
  const named = namesIn(glob).map((name) => (/^[/~]/.test(name) ? name : `${path}/${name}`));
  return [path, ...named].map((each) => ({ access, path: each }));
}
