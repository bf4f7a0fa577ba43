import type { Block, Message } from "../../src/channel/index.ts";

export const MAX_BUTTONS = 3;

/** About what a phone shows of an expanded notification. It cuts the rest off, and still shows the buttons. */
const SCREEN = { rows: 12, columns: 40 };
/** ntfy cuts a message's text to fit Firebase's 4,000 bytes. The rest of them is for the buttons and the ids. */
const MAX_BYTES = 2600;

export interface Notification {
  title: string;
  text: string;
  /** The console's page, which gets a button. */
  link: string | undefined;
}

/** A notification has no markup, so a bar sets off each line of code, and none can pass for a field. */
function linesOf(block: Block): string[] {
  if (block.type === "code") return block.text.split("\n").map((line) => `│ ${line}`);
  if (block.type === "field") return [`${block.label}: ${block.text}`];
  return block.type === "text" && block.url ? [] : [block.text];
}

export function render({ headline, blocks }: Message): Notification {
  return {
    // With no title, the apps show the topic's name in its place, even on a locked screen.
    title: headline ? `${headline.grave ? "🔴 " : ""}${headline.text}` : "Countersign",
    text: blocks.flatMap(linesOf).join("\n"),
    link: blocks.flatMap((block) => (block.type === "text" && block.url) || []).at(0),
  };
}

/** Anything past the European alphabets counts as two columns, and a tab as four. */
const widthOf = (text: string): number =>
  [...text].reduce((sum, character) => sum + (character === "\t" ? 4 : character > "\u052f" ? 2 : 1), 0);

/** A line breaks between words, and within one that is wider than the screen. */
function rowsOf(line: string): number {
  let [rows, used] = [1, 0];
  for (const width of line.split(/(?= )/).map(widthOf)) {
    if (used > 0 && used + width > SCREEN.columns) [rows, used] = [rows + 1, 0];
    for (used += width; used > SCREEN.columns; used -= SCREEN.columns) rows += 1;
  }
  return rows;
}

/** As Go writes JSON, which escapes `<`, `>` and `&`. */
const bytesOf = (text: string): number => Buffer.byteLength(JSON.stringify(text).replace(/[<>&]/g, "\\u0000"));

/** A card that is still open must also fit the screen. Only its time of expiry and what follows may be cut off. */
export function fits(message: Message): boolean {
  const { title, text } = render(message);
  const labels = (message.choices ?? []).map(({ label }) => label);
  if (bytesOf([title, text, ...labels].join("")) > MAX_BYTES) return false;
  if (message.actions.length === 0) return true;
  const expiry = message.blocks.findLastIndex((block) => "at" in block);
  const lines = message.blocks.slice(0, expiry < 0 ? undefined : expiry).flatMap(linesOf);
  return lines.reduce((rows, line) => rows + rowsOf(line), 0) <= SCREEN.rows;
}
