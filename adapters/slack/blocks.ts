import type { types } from "@slack/bolt";
import { type Block, type Message, plainText } from "../../src/channel/index.ts";
import { buttonBlocks, MAX_CHOICES, MAX_LABEL_CHARS } from "./buttons.ts";
import { escapeMarkup } from "./markup.ts";

const MAX_BLOCKS = 50;
const MAX_HEADER_CHARS = 150;
// Slack documents no total, but answers `msg_blocks_too_long` from about 13,000 characters.
const MAX_BLOCKS_BYTES = 12_000;
const PREVIEW_CHARS = 200;

/** Rich text has no markup to escape: mentions and links are elements of their own, and none is made here. */
export function toBlocks(message: Message, key?: string): types.KnownBlock[] {
  const blocks: types.KnownBlock[] = message.headline ? [headline(message.headline)] : [];
  for (const block of message.blocks) {
    if (block.type !== "field" && block.text === "") continue;
    const last = blocks.at(-1);
    if (isHeader(block)) blocks.push({ type: "header", text: { type: "plain_text", text: block.text, emoji: false } });
    else if (last?.type === "rich_text") append(last.elements, block);
    else blocks.push({ type: "rich_text", elements: [paragraph(block)] });
  }
  return [...blocks, ...buttonBlocks(message, key)];
}

export function fits(message: Message): boolean {
  const blocks = toBlocks(message, "k".repeat(25));
  const { actions, choices = [] } = message;
  return (
    blocks.length <= MAX_BLOCKS &&
    choices.length <= MAX_CHOICES &&
    [...actions, ...choices].every(({ label }) => label.length <= MAX_LABEL_CHARS) &&
    Buffer.byteLength(JSON.stringify(blocks)) <= MAX_BLOCKS_BYTES
  );
}

/** The notification for a post. It holds the requester's words, so send it with all parsing off. */
export function preview(message: Message): string {
  const characters = Array.from(plainText(message));
  return escapeMarkup(characters.slice(0, PREVIEW_CHARS).join("")) + (characters.length > PREVIEW_CHARS ? "…" : "");
}

/** An edit or a private reply. Neither can turn link previews off, so its `text` holds only Countersign's words. */
export function contentWithoutUnfurls(message: Message): { text: string; blocks: types.KnownBlock[] } {
  const lead = message.blocks.find((block) => block.type === "heading" || block.type === "text");
  return { text: (lead && preview({ blocks: [lead], actions: [] })) || "Countersign", blocks: toBlocks(message) };
}

/** Block Kit cannot colour text, so a grave headline gets a red mark. */
function headline({ text, grave }: NonNullable<Message["headline"]>): types.RichTextBlock {
  const mark: types.RichTextElement[] = grave
    ? [
        { type: "emoji", name: "red_circle" },
        { type: "text", text: " " },
      ]
    : [];
  const elements: types.RichTextElement[] = [...mark, { type: "text", text, style: { bold: true } }];
  return { type: "rich_text", elements: [{ type: "rich_text_section", elements }] };
}

function isHeader(block: Block): boolean {
  // Slack treats `&`, `<` and `>` as markup in a header, but not in rich text.
  return block.type === "heading" && block.text.length <= MAX_HEADER_CHARS && !/[&<>\n]/.test(block.text);
}

/** Lines that follow one another share a section, which keeps a card compact. */
function append(paragraphs: types.RichTextBlockElement[], block: Block): void {
  const last = paragraphs.at(-1);
  if (block.type !== "code" && last?.type === "rich_text_section") {
    last.elements.push({ type: "text", text: "\n" }, ...line(block));
  } else {
    paragraphs.push(paragraph(block));
  }
}

function paragraph(block: Block): types.RichTextBlockElement {
  return block.type === "code"
    ? { type: "rich_text_preformatted", language: block.language, elements: [{ type: "text", text: block.text }] }
    : { type: "rich_text_section", elements: line(block) };
}

function line(block: Block): types.RichTextElement[] {
  const bold = { bold: true };
  if (block.type === "heading") return [{ type: "text", text: block.text, style: bold }];
  if (block.type === "text" && block.url) {
    return [
      { type: "text", text: block.text.slice(0, -block.url.length) },
      { type: "link", url: block.url },
    ];
  }
  if (block.type !== "field") return [{ type: "text", text: block.text }];
  const label = { type: "text", text: `${block.label}: `, style: bold } as const;
  if (block.at !== undefined) {
    const timestamp = Math.floor(block.at / 1000);
    return [label, { type: "date", timestamp, format: "{date_short_pretty} {time_secs}", fallback: block.text }];
  }
  return block.text === "" ? [label] : [label, { type: "text", text: block.text }];
}
