import type { MessageEntity } from "grammy/types";
import { type Message, plainText } from "../../src/channel/index.ts";

const MAX_TEXT_UTF16 = 4096;
/** Telegram ignores any further entities, which would let links and mentions in their text take effect. */
const MAX_ENTITIES = 100;
const MAX_TOAST_UTF16 = 200;

/** What Telegram would refuse, drop or turn into a space: tabs and three combining marks are among them. */
const ALTERED = /(?!\n)[\p{Cc}\p{Cs}\u2028-\u202e]|\u030a|\u0333|\u033f/gu;

/** Telegram turns a tab into one space, which would hide a diff's indentation. */
const TAB_SIGN = "⇥";

/** A word in which Telegram finds no mention, link, command, tag or phone number. */
const PLAIN_WORD = /^\(?[\p{L}\p{M}'-]*\)?[:,]?$/u;

type Style =
  | { type: "bold" | "code" }
  | { type: "pre"; language?: string }
  | { type: "date_time"; unix_time: number; date_time_format: "dt" };

export interface FormattedText {
  text: string;
  entities: MessageEntity[];
}

/**
 * Styles are sent as ranges beside the text, so nothing in it is parsed as markup. Untrusted text goes in
 * `code` and `pre` ranges, since Telegram links mentions, URLs and commands in plain text.
 */
export function format(message: Message): FormattedText {
  let text = "";
  const entities: MessageEntity[] = [];
  const write = (words: string, style?: Style): void => {
    const shown = unaltered(words);
    if (style && shown) entities.push({ ...style, offset: text.length, length: shown.length });
    text += shown;
  };

  if (message.headline) {
    const [before, linkable, after] = splitAtLinkable(message.headline.text);
    // Text has no colour in Telegram, and this also shows in a notification.
    if (message.headline.grave) write("🔴 ");
    write(before, { type: "bold" });
    write(linkable, { type: "code" });
    write(after, { type: "bold" });
  }
  for (const block of message.blocks) {
    if (text) write("\n");
    switch (block.type) {
      case "heading":
        write(block.text, { type: "bold" });
        break;
      case "text":
        write(block.text);
        break;
      case "code":
        if (block.language) write(withVisibleTabs(block.text), { type: "pre", language: block.language });
        else write(block.text, { type: "pre" });
        break;
      case "field":
        write(`${block.label}: `);
        write(block.text, block.at === undefined ? { type: "code" } : localTime(block.at));
        break;
    }
  }
  // Telegram trims a message, and a space between two parts of a command can change what it does.
  if (/[ \n]$/.test(text)) write("\n(end)");
  return { text, entities };
}

export function fits(message: Message): boolean {
  const { text, entities } = format(message);
  return text.length <= MAX_TEXT_UTF16 && entities.length <= MAX_ENTITIES;
}

export function toast(message: Message): string {
  const text = plainText(message);
  if (text.length <= MAX_TOAST_UTF16) return text;
  return `${text.slice(0, MAX_TOAST_UTF16 - 1).replace(/\p{Cs}$/u, "")}…`;
}

/** Escapes the characters that Telegram would change. */
export function unaltered(text: string): string {
  return text.replace(ALTERED, visibleEscape);
}

/** Bold text is searched for links, and code cannot be bold. The middle piece holds every word that could be one. */
function splitAtLinkable(line: string): [before: string, linkable: string, after: string] {
  const linkable = [...line.matchAll(/[^ ]+/g)].filter(([word]) => !PLAIN_WORD.test(word));
  const [first, last] = [linkable[0], linkable.at(-1)];
  if (!first || !last) return [line, "", ""];
  const end = last.index + last[0].length;
  return [line.slice(0, first.index), line.slice(first.index, end), line.slice(end)];
}

function withVisibleTabs(text: string): string {
  return text.replaceAll(TAB_SIGN, visibleEscape).replaceAll("\t", `${TAB_SIGN} `);
}

function localTime(epochMs: number): Style {
  return { type: "date_time", unix_time: Math.floor(epochMs / 1000), date_time_format: "dt" };
}

function visibleEscape(character: string): string {
  return `\\u{${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}}`;
}
