import { isAbsolute } from "node:path";
import type { Access } from "../../../policy/effects/part.ts";
import type { ToolAction } from "../../../policy/tool-verdict.ts";
import type { Editor } from "../../dialects/dialect.ts";
import { objectOr } from "../messages.ts";

// The tools of @modelcontextprotocol/server-filesystem, for `--local-files`.

type Input = Record<string, unknown>;

export interface FileTool {
  actions(input: Input): ToolAction[];
  editor?: Editor;
}

/** The server tries a relative path in each of its folders, and trims white space and quotes, so none of that is read. */
const isPlain = (path: unknown): path is string =>
  typeof path === "string" && isAbsolute(path) && !/[\s"']$/.test(path);

function on(...uses: [Access, unknown][]): ToolAction[] {
  const actions = uses.flatMap(([access, path]) => (isPlain(path) ? { access, path } : []));
  return actions.length === uses.length ? actions : [];
}

const write: Editor = ({ path, content, ...rest }, read) => {
  if (!isPlain(path) || typeof content !== "string") return undefined;
  const before = read(path);
  return { edits: [{ path, type: before === undefined ? "create" : "overwrite", before, after: content }], rest };
};

/** The server changes line ends, and falls back on a loose match. Neither gets a diff. */
const edit: Editor = ({ path, edits, ...rest }, read) => {
  if (!isPlain(path) || !Array.isArray(edits) || rest.dryRun) return undefined;
  const before = read(path);
  if (before === undefined || before.includes("\r")) return undefined;
  let after = before;
  for (const { oldText, newText } of edits.map(objectOr)) {
    if (typeof oldText !== "string" || typeof newText !== "string") return undefined;
    if (!after.includes(oldText) || newText.includes("\r")) return undefined;
    after = after.replace(oldText, () => newText);
  }
  return { edits: [{ path, type: "edit", before, after }], rest };
};

const onPath = (access: Access, editor?: Editor): FileTool => ({ actions: ({ path }) => on([access, path]), editor });

export const FILE_TOOLS: ReadonlyMap<string, FileTool> = new Map<string, FileTool>(
  Object.entries({
    read_file: onPath("read"),
    read_text_file: onPath("read"),
    read_media_file: onPath("read"),
    read_multiple_files: {
      actions: ({ paths }) =>
        Array.isArray(paths) ? on(...paths.map((path): [Access, unknown] => ["read", path])) : [],
    },
    list_directory: onPath("list"),
    list_directory_with_sizes: onPath("list"),
    directory_tree: onPath("list"),
    search_files: onPath("list"),
    get_file_info: onPath("list"),
    list_allowed_directories: { actions: () => [{ effect: "read" }] },
    write_file: onPath("write", write),
    edit_file: onPath("write", edit),
    create_directory: onPath("write"),
    move_file: { actions: ({ source, destination }) => on(["delete", source], ["write", destination]) },
  } satisfies Record<string, FileTool>),
);
