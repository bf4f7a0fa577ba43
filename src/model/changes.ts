import type { FileChange } from "./request.ts";
import type { ChangeType } from "./terms.ts";

export interface ChangeSummary extends Pick<FileChange, "path" | "type"> {
  added: number;
  removed: number;
  /** The type and counts in our own words, such as `New file (+12 −0)`. */
  label: string;
}

const TYPE_WORDS: Readonly<Record<ChangeType, string>> = {
  edit: "Edits",
  create: "New file",
  overwrite: "Overwrites",
  delete: "Deletes",
};

/** The path is neither masked nor escaped. */
export function summarizeChange({ path, type, diff }: FileChange): ChangeSummary {
  const added = diff.match(/(?:^|\n)\+/g)?.length ?? 0;
  const removed = diff.match(/(?:^|\n)-/g)?.length ?? 0;
  return { path, type, added, removed, label: `${TYPE_WORDS[type]} (+${added} −${removed})` };
}
