import type { InlineKeyboardMarkup, MessageEntity } from "grammy/types";
import { type Decision, type Message, plainText } from "../../src/channel/index.ts";

const MAX_TEXT_UTF16 = 4096;
/** Telegram ignores any further entities, which would let links and mentions in their text take effect. */
const MAX_ENTITIES = 100;
const MAX_TOAST_UTF16 = 200;

/** What Telegram would refuse, drop or turn into a space: tabs and three combining marks are among them. */
const ALTERED = /(?!\n)[\p{Cc}\p{Cs}\u2028-\u202e]|\u030a|\u0333|\u033f/gu;

const BUTTON_STYLES = {
  "allow-once": "success",
  "allow-always": "primary",
  deny: "danger",
} as const satisfies Record<Decision, string>;

type Style = { type: "bold" | "code" | "pre" } | { type: "date_time"; unix_time: number; date_time_format: "dt" };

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
    const shown = words.replace(ALTERED, visibleEscape);
    if (style && shown) entities.push({ ...style, offset: text.length, length: shown.length });
    text += shown;
  };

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
        write(block.text, { type: "pre" });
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

export function keyboard({ actions }: Message): InlineKeyboardMarkup | undefined {
  const row = actions.map(({ label, token, decision }) => ({
    text: label,
    callback_data: token,
    style: BUTTON_STYLES[decision],
  }));
  return row.length > 0 ? { inline_keyboard: [row] } : undefined;
}

export function toast(message: Message): string {
  const text = plainText(message);
  if (text.length <= MAX_TOAST_UTF16) return text;
  return `${text.slice(0, MAX_TOAST_UTF16 - 1).replace(/\p{Cs}$/u, "")}…`;
}

function localTime(epochMs: number): Style {
  return { type: "date_time", unix_time: Math.floor(epochMs / 1000), date_time_format: "dt" };
}

function visibleEscape(character: string): string {
  return `\\u{${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}}`;
}
