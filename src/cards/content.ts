import type { Block } from "../channel/index.ts";
import type { ApprovalRequest } from "../client/api.ts";
import { agentOf } from "../routing/filters.ts";
import { MASK, mask, maskWithin } from "./mask.ts";
import { clip, visible, visibleLine } from "./visible.ts";

export interface Section {
  label: string;
  text: string;
}

/** All of the requester's text that an approver must be able to read, made safe to show. */
export interface Content {
  /** What wants to run. */
  texts: Section[];
  /** Who asks, and any warning. One line each. */
  fields: Section[];
  hasEscapes: boolean;
  hasMasks: boolean;
}

export type Entry = [label: string, text: string | undefined];

/** The same as it was sent, with its labels. */
export function entriesOf(request: ApprovalRequest): Record<"texts" | "fields", Entry[]> {
  const agent: Entry = ["Agent", agentOf(request)];
  const warnings = (request.warnings ?? []).map((warning): Entry => ["⚠️ Warning", warning]);
  if (request.kind === "plugin") {
    const { title, description, detail, toolName, pluginId, severity } = request;
    return {
      texts: [
        ["Title", title],
        ["Description", description],
        ["Detail", detail],
      ],
      fields: [agent, ["Tool", toolName], ["Plugin", pluginId], ["Severity", severity], ...warnings],
    };
  }
  const env = Object.entries(request.plan?.env ?? {}).map(([name, value]): Entry => ["Sets", `${name}=${value}`]);
  return {
    texts: [["Command", request.command]],
    fields: [
      agent,
      ["Host", request.host],
      ["Folder", request.cwd],
      ...env,
      ...warnings,
      ["Always would trust", request.remembers],
    ],
  };
}

export function contentOf(request: ApprovalRequest): Content {
  const { texts, fields } = entriesOf(request);
  const hide = maskWithin([...texts, ...fields].flatMap(([, text]) => text ?? []).join("\n"));
  const show = (entries: Entry[], escaped: (text: string) => string): Section[] =>
    entries.flatMap(([label, text]) => (text ? { label, text: escaped(hide(text)) } : []));
  const shown = { texts: show(texts, visible), fields: show(fields, visibleLine) };
  return {
    ...shown,
    hasEscapes: [...texts, ...fields].some(([, text = ""]) => visible(text) !== text),
    hasMasks: [...shown.texts, ...shown.fields].some(({ text }) => text.includes(MASK)),
  };
}

export function blocksOf({ texts, fields }: Pick<Content, "texts" | "fields">): Block[] {
  return [
    ...texts.map(({ text }): Block => ({ type: "code", text })),
    ...fields.map((field): Block => ({ type: "field", ...field })),
  ];
}

const BRIEF_CHARACTERS = 500;

/** Short enough for a list to show it whole. */
export function isBrief({ texts, fields }: Content): boolean {
  return [...texts, ...fields].reduce((sum, { text }) => sum + text.length, 0) <= BRIEF_CHARACTERS;
}

/** One line that tells requests apart. Nobody should allow from it. */
export function summaryOf(request: ApprovalRequest, length = 80): string {
  return clip(visibleLine(mask(request.kind === "exec" ? request.command : request.title)), length);
}
