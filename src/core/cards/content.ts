import { MASK, mask, maskWithin } from "../../base/mask.ts";
import { clip, visible, visibleLine } from "../../base/visible.ts";
import type { Block } from "../../channel/index.ts";
import type { ApprovalRequest } from "../../model/request.ts";
import { type Entry, entriesOf } from "../../model/request-entries.ts";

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

/** A one-line summary for lists. It may be clipped, so it is not enough to base an allow on. */
export function summaryOf(request: ApprovalRequest, length = 80): string {
  return clip(visibleLine(mask(request.kind === "exec" ? request.command : request.title)), length);
}
