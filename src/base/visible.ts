// Controls, format and default-ignorable characters, lone surrogates, and blanks that pass for a space.
const HIDDEN = /[[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]--[ \t\n]]/v;
const EVERY_HIDDEN = new RegExp(HIDDEN, "gv");
/** The hidden characters that a real emoji may hold: a joiner, a variation selector, or a flag's tags. */
const EMOJI_PART = /\u200D|\uFE0F|[\u{E0020}-\u{E007F}]/u;
let emojiOrHidden: RegExp | undefined;

function escapeOf(character: string): string {
  return `\\u{${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}}`;
}

/** Shows as `\u{200B}` each character that a reader could not see, or that would reorder what they do see. */
export function visible(text: string): string {
  if (!EMOJI_PART.test(text)) return text.replace(EVERY_HIDDEN, escapeOf);
  // An emoji is matched first, so that its parts stay. Compiling this takes longer than starting Node.
  emojiOrHidden ??= new RegExp(`(\\p{RGI_Emoji})|${HIDDEN.source}`, "gv");
  return text.replace(emojiOrHidden, (match, emoji?: string) => emoji ?? escapeOf(match));
}

/** For text beside a label, where a line break could pose as another field. */
export function visibleLine(text: string): string {
  return visible(text).replace(/[\n\t]/g, escapeOf);
}

/** The nearest place at or before `index` that is inside neither a character nor an escape. */
export function safeCut(text: string, index: number): number {
  const start = text.lastIndexOf("\\u{", index - 1);
  const length = /^\\u\{[\dA-F]{4,6}\}/.exec(text.slice(start, start + 10))?.[0].length ?? 0;
  if (start >= 0 && index < start + length) return start;
  return (text.codePointAt(index - 1) ?? 0) > 0xffff ? index - 1 : index;
}

/** Shortens a name, a reason or a log line. Never use it on the text that an approver is asked to allow. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, safeCut(text, length - 1))}…`;
}
