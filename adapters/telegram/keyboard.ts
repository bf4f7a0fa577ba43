import type { InlineKeyboardButton, InlineKeyboardMarkup } from "grammy/types";
import type { Choice, Decision, Message } from "../../src/channel/index.ts";
import { unaltered } from "./render.ts";

const STYLES = {
  "allow-once": "success",
  "allow-always": "primary",
  deny: "danger",
} as const satisfies Record<Decision, string>;

/** About how many characters a phone shows across one row, and how many of them a button's margins take. */
const ROW_WIDTH = 36;
const MARGINS = 6;

export function keyboard({ actions, choices = [] }: Message): InlineKeyboardMarkup | undefined {
  const decisions = actions.map((action) => ({ ...button(action), style: STYLES[action.decision] }));
  const rows = [decisions, ...inRows(choices.map(button))].filter((row) => row.length > 0);
  return rows.length > 0 ? { inline_keyboard: rows } : undefined;
}

function button({ label, token }: Choice): InlineKeyboardButton {
  return { text: unaltered(label), callback_data: token };
}

/** The buttons of a row are equally wide, and a label that is too long is cut. So only short labels share a row. */
function inRows(buttons: InlineKeyboardButton[]): InlineKeyboardButton[][] {
  const rows: InlineKeyboardButton[][] = [];
  for (const next of buttons) {
    const row = rows.at(-1);
    if (row && width([...row, next]) <= ROW_WIDTH) row.push(next);
    else rows.push([next]);
  }
  return rows;
}

function width(row: InlineKeyboardButton[]): number {
  // A wide character, such as a Chinese one, takes two columns and three bytes.
  return row.length * (MARGINS + Math.max(...row.map(({ text }) => Buffer.byteLength(text))));
}
