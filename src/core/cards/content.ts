import { MASK, mask, maskWithin } from "../../base/mask.ts";
import { clip, visible, visibleLine } from "../../base/visible.ts";
import type { Block } from "../../channel/index.ts";
import { hasStockTitle, titleRepeatsQuestion } from "../../model/headline.ts";
import type { ApprovalRequest } from "../../model/request.ts";
import { type Entry, entriesOf } from "../../model/request-entries.ts";
import { field } from "./blocks.ts";
import { type ShownDiff, showDiff } from "./diff.ts";
import { questionBlocks } from "./questions.ts";

export interface Section {
  label: string;
  text: string;
}

/** All of the requester's text that an approver must be able to read, made safe to show. */
export interface Content {
  diffs: ShownDiff[];
  /** What wants to run or, beside diffs, the rest of the tool's input. */
  texts: Section[];
  questions: Block[];
  /** Who asks, and any warning. One line each. */
  fields: Section[];
  hasEscapes: boolean;
  hasMasks: boolean;
}

export function contentOf(request: ApprovalRequest): Content {
  const { texts, fields } = entriesOf(request);
  const { changes = [], questions = [] } = request.kind === "plugin" ? request : {};
  const raw = [...texts, ...fields].flatMap(([, text]) => text ?? []);
  const asked = questions.flatMap(({ text, options }) => [
    text,
    ...options.flatMap(({ label, description = "" }) => [label, description]),
  ]);
  const hide = maskWithin([...raw, ...changes.map(({ diff }) => diff)].join("\n"));
  const show = (entries: Entry[], escaped: (text: string) => string): Section[] =>
    entries.flatMap(([label, text]) => (text ? { label, text: escaped(hide(text)) } : []));
  const shown = {
    diffs: changes.map((change) => showDiff(change, hide)),
    texts: show(texts, visible),
    questions: questionBlocks(request),
    fields: show(fields, visibleLine),
  };
  return {
    ...shown,
    hasEscapes:
      [...raw, ...asked].some((text) => visible(text) !== text) || shown.diffs.some(({ hasEscapes }) => hasEscapes),
    hasMasks: Object.values(shown).some((list) => list.some(({ text }) => text.includes(MASK))),
  };
}

/** Without the lines that say again what the headline or another line says in full. */
export function withoutRepeats(content: Content, request: ApprovalRequest, agentInHeadline: string): Content {
  const plugin = request.kind === "plugin" ? request : undefined;
  const isRepeat = ({ label, text }: Section): boolean =>
    (label === "Agent" && text === agentInHeadline) ||
    (label === "Plugin" && plugin?.pluginId === plugin?.agentId) ||
    (label === "Title" && plugin !== undefined && (hasStockTitle(plugin) || titleRepeatsQuestion(plugin)));
  return {
    ...content,
    texts: content.texts.filter((section) => !isRepeat(section)),
    fields: content.fields.filter((section) => !isRepeat(section)),
  };
}

export const fieldBlocks = (fields: Section[]): Block[] => fields.map(({ label, text }) => field(label, text));

/** What is asked for. Diffs lead, so that no description can push them down. */
export function subjectBlocks({ diffs, texts, questions }: Content): Block[] {
  return [
    ...diffs.flatMap(({ label, path, hunks }): Block[] => [
      field(label, path),
      ...(hunks ? [{ type: "code", text: hunks, language: "diff" } as const] : []),
    ]),
    ...texts.map(({ text }): Block => ({ type: "code", text })),
    ...questions,
  ];
}

export const blocksOf = (content: Content): Block[] => [...subjectBlocks(content), ...fieldBlocks(content.fields)];

const barred = (text: string): string => `│ ${text.replaceAll("\n", "\n│ ")}`;

/** A question of several lines is set off, so that none of them can pass for an option. */
function questionLine(block: Block): string {
  if (block.type === "field") return `${block.label}: ${block.text}`;
  return block.type === "code" ? barred(block.text) : block.text;
}

/** What is asked for and these fields as one text, for parts or a file. */
export function wholeText({ diffs, texts, questions }: Content, fields: Section[]): string {
  const asked = questions.length > 0 ? [{ label: "Questions", text: questions.map(questionLine).join("\n") }] : [];
  const sections = [...texts, ...asked, ...fields];
  // Beside diffs, other text is set off so that it cannot pass for one.
  const inset = (text: string): string => (diffs.length > 0 ? barred(text) : text);
  const isAlone = diffs.length + sections.length === 1;
  return [
    ...diffs.map(({ text }) => text),
    ...sections.map(({ label, text }) => (isAlone ? text : `${label}:\n${inset(text)}`)),
  ].join("\n\n");
}

const BRIEF_CHARACTERS = 500;
/** Masks shorten a text, but hardly from this. Preparing a longer one only to measure it can take a second. */
const NEVER_BRIEF_CHARACTERS = 10_000;

function rawLength(request: ApprovalRequest): number {
  const { texts, fields } = entriesOf(request);
  const diffs = request.kind === "plugin" ? (request.changes ?? []).map(({ diff }) => diff) : [];
  return lengthOf([...[...texts, ...fields].map(([, text]) => text ?? ""), ...diffs]);
}

const lengthOf = (texts: string[]): number => texts.reduce((sum, { length }) => sum + length, 0);

/** The whole request, if it is short enough for `/pending` to show. */
export function briefBlocks(request: ApprovalRequest): Block[] | undefined {
  if (rawLength(request) > NEVER_BRIEF_CHARACTERS) return undefined;
  const blocks = blocksOf(contentOf(request));
  return lengthOf(blocks.map(({ text }) => text)) <= BRIEF_CHARACTERS ? blocks : undefined;
}

/** More than a summary shows, so that a secret at its end is still recognised. */
const SUMMARIZED_CHARACTERS = 2000;

/** A hook's title is the same for every use of a tool, so what the tool is given takes its place. */
function gistOf(request: ApprovalRequest): string {
  if (request.kind === "exec") return clip(request.command, SUMMARIZED_CHARACTERS);
  const { title, toolName, changes, questions, description, detail } = request;
  if (!hasStockTitle(request)) return title;
  const given = changes?.map(({ path }) => path).join(", ") ?? questions?.[0]?.text ?? detail ?? description;
  return given ? `${toolName}: ${given.slice(0, SUMMARIZED_CHARACTERS).replace(/\s+/g, " ")}` : title;
}

/** A one-line summary for lists. It may be clipped, so it is not enough to base an allow on. */
export function summaryOf(request: ApprovalRequest, length = 80): string {
  return clip(visibleLine(mask(gistOf(request))), length);
}
