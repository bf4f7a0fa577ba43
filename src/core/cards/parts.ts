import { safeCut } from "../../base/visible.ts";
import type { Block, Message } from "../../channel/index.ts";
import type { Platform } from "./card.ts";

const MAX_PARTS = 5;

export const codeBlock = (text: string, isDiff: boolean): Block => ({
  type: "code",
  text,
  ...(isDiff && { language: "diff" }),
});

/** It measures little more than what fits, however long the text is. */
function longestPrefix(text: string, fits: (piece: string) => boolean): string {
  const upTo = (index: number): string => text.slice(0, safeCut(text, index));
  let [low, high] = [0, 1024];
  while (high < text.length && fits(upTo(high))) [low, high] = [high, 2 * high];
  if (high >= text.length && fits(text)) return text;
  high = Math.min(high, text.length);
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (fits(upTo(middle))) low = middle;
    else high = middle;
  }
  return upTo(low);
}

/** A diff is cut between lines. A line too long for that goes on after `…`, so its rest cannot pass for a new line. */
function cutDiff(text: string, piece: string): [piece: string, rest: string] {
  if (piece === text) return [piece, ""];
  const end = text.lastIndexOf("\n", piece.length);
  return end > piece.length / 2 ? [text.slice(0, end), text.slice(end + 1)] : [piece, `…${text.slice(piece.length)}`];
}

/** The text as numbered messages. Undefined if it takes more than anyone would read. */
export function split(shortId: string, text: string, isDiff: boolean, platform: Platform): Message[] | undefined {
  const part = (number: number, count: number, piece: string): Message => ({
    blocks: [{ type: "heading", text: `Part ${number} of ${count} for ${shortId}` }, codeBlock(piece, isDiff)],
    actions: [],
  });
  const pieces: string[] = [];
  let rest = text;
  while (rest && pieces.length < MAX_PARTS) {
    const longest = longestPrefix(rest, (piece) => platform.fits(part(MAX_PARTS, MAX_PARTS, piece)));
    const [piece, after] = isDiff ? cutDiff(rest, longest) : [longest, rest.slice(longest.length)];
    pieces.push(piece);
    rest = after;
  }
  return rest ? undefined : pieces.map((piece, index) => part(index + 1, pieces.length, piece));
}
