import type { types } from "@slack/bolt";
import { type Action, type Block, type Message, plainText } from "../../src/channel/index.ts";
import { escapeMarkup } from "./markup.ts";

/** The `action_id` of the button that asks for a reason. The other buttons are named for their decisions. */
export const ASK_REASON = "ask-reason";

const MAX_BLOCKS = 50;
const MAX_HEADER_CHARS = 150;
const MAX_LABEL_CHARS = 75;
// Slack documents no total, but answers `msg_blocks_too_long` from about 13,000 characters.
const MAX_BLOCKS_BYTES = 12_000;
const PREVIEW_CHARS = 200;

const STYLES = { "allow-once": "primary", "allow-always": undefined, deny: "danger" } as const;

/**
 * Rich text has no markup to escape: mentions and links are elements of their own, and none is made here.
 * `key` becomes the id of the row of buttons, which identifies the card when Slack sends it back as an event.
 */
export function toBlocks(message: Message, key?: string): types.KnownBlock[] {
  const blocks: types.KnownBlock[] = [];
  for (const block of message.blocks) {
    if (block.type !== "field" && block.text === "") continue;
    const last = blocks.at(-1);
    if (isHeader(block)) blocks.push({ type: "header", text: { type: "plain_text", text: block.text, emoji: false } });
    else if (last?.type === "rich_text") append(last.elements, block);
    else blocks.push({ type: "rich_text", elements: [paragraph(block)] });
  }
  if (message.actions.length > 0) {
    blocks.push({ type: "actions", block_id: key, elements: message.actions.flatMap(buttons) });
  }
  return blocks;
}

export function fits(message: Message): boolean {
  const blocks = toBlocks(message, "k".repeat(25));
  return (
    blocks.length <= MAX_BLOCKS &&
    message.actions.every((action) => action.label.length <= MAX_LABEL_CHARS) &&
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
    ? { type: "rich_text_preformatted", elements: [{ type: "text", text: block.text }] }
    : { type: "rich_text_section", elements: line(block) };
}

function line(block: Block): types.RichTextElement[] {
  const bold = { bold: true };
  if (block.type === "heading") return [{ type: "text", text: block.text, style: bold }];
  if (block.type !== "field") return [{ type: "text", text: block.text }];
  const label = { type: "text", text: `${block.label}: `, style: bold } as const;
  if (block.at !== undefined) {
    const timestamp = Math.floor(block.at / 1000);
    return [label, { type: "date", timestamp, format: "{date_short_pretty} {time_secs}", fallback: block.text }];
  }
  return block.text === "" ? [label] : [label, { type: "text", text: block.text }];
}

function buttons({ decision, label, token }: Action): types.Button[] {
  const button = (id: string, text: string): types.Button => ({
    type: "button",
    action_id: id,
    text: { type: "plain_text", text },
    value: token,
  });
  const main = { ...button(decision, label), style: STYLES[decision] };
  return decision === "deny" ? [main, button(ASK_REASON, "Deny with reason…")] : [main];
}
