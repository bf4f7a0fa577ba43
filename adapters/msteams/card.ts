import type { Action, Block, Choice, Message } from "../../src/channel/index.ts";
import { literalRuns } from "./text.ts";

/** Teams refuses at about 100 KB of UTF-16, counting what it adds itself, and advises staying within 80. */
const MAX_MESSAGE_BYTES = 80_000;
const MAX_REASON_CHARS = 500;
const MAX_BUTTONS_IN_ROW = 6;
export const MAX_CHOICES = 2 * MAX_BUTTONS_IN_ROW;
/** A button's title is one line, which a phone cuts after about this many characters. */
const VISIBLE_LABEL_CHARS = 30;

type Element = Record<string, unknown>;

export interface CardActivity {
  type: "message";
  summary?: string;
  attachments: { contentType: string; content: Element }[];
}

/** Text exactly as given. Not a `TextBlock`, which every client reads as Markdown. */
function runs(text: string, style: Element = {}): Element[] {
  return literalRuns(text).map((piece) => ({ type: "TextRun", text: piece, ...style }));
}

/** A time in the reader's own zone. The two functions take no fractions of a second. */
function localTime(at: number): Element[] {
  const time = new Date(at).toISOString().replace(/\.\d+/, "");
  return [{ type: "TextRun", text: `{{DATE(${time}, SHORT)}} {{TIME(${time})}}` }];
}

function paragraph(inlines: Element[], layout: Element = {}): Element {
  return { type: "RichTextBlock", inlines, ...layout };
}

function headlineElement({ text, grave }: NonNullable<Message["headline"]>): Element {
  return paragraph(runs(text, { weight: "Bolder", size: "Medium", ...(grave && { color: "Attention" }) }));
}

function element(block: Block): Element {
  switch (block.type) {
    case "heading":
      return paragraph(runs(block.text, { weight: "Bolder", size: "Medium" }));
    case "text":
      return paragraph(runs(block.text, block.url ? { selectAction: { type: "Action.OpenUrl", url: block.url } } : {}));
    case "field": {
      const value = block.at === undefined ? runs(block.text) : localTime(block.at);
      return paragraph([...runs(`${block.label}: `, { weight: "Bolder" }), ...value], { spacing: "Small" });
    }
    case "code":
      // Not a `CodeBlock`, which shows only its first ten lines until it is opened.
      return { type: "Container", style: "emphasis", items: [paragraph(runs(block.text, { fontType: "Monospace" }))] };
  }
}

function button({ decision, label, token }: Action): Element {
  return {
    type: "Action.Execute",
    title: label,
    verb: decision,
    data: { token },
    associatedInputs: decision === "deny" ? "auto" : "none",
  };
}

function row(actions: Element[]): Element {
  return { type: "ActionSet", actions };
}

function choiceButton({ label, token }: Choice): Element {
  return { type: "Action.Execute", title: label, verb: "choice", data: { token }, associatedInputs: "none" };
}

/** If any label could be cut, each gets a line of its own, with a button beside it. */
function choiceElements(choices: readonly Choice[]): Element[] {
  if (choices.every(({ label }) => label.length <= VISIBLE_LABEL_CHARS)) {
    const rows = [choices.slice(0, MAX_BUTTONS_IN_ROW), choices.slice(MAX_BUTTONS_IN_ROW)];
    return rows.filter((some) => some.length > 0).map((some) => row(some.map(choiceButton)));
  }
  return choices.map(({ label, token }) => ({
    type: "ColumnSet",
    columns: [
      { type: "Column", width: "stretch", verticalContentAlignment: "Center", items: [paragraph(runs(label))] },
      { type: "Column", width: "auto", items: [row([choiceButton({ label: "Select", token })])] },
    ],
  }));
}

const REASON_INPUT: Element = {
  type: "Input.Text",
  id: "reason",
  placeholder: "Reason, if you deny (optional)",
  maxLength: MAX_REASON_CHARS,
};

/** One Adaptive Card and no `text`: Teams would split the two into separate messages, and edit neither. */
export function render({ headline, blocks, actions, choices = [] }: Message): CardActivity {
  const body = blocks.map(element);
  if (headline) body.unshift(headlineElement(headline));
  if (actions.some((action) => action.decision === "deny")) body.push(REASON_INPUT);
  // Not the card's own `actions`, which would come after the choices.
  if (actions.length > 0) body.push(row(actions.map(button)));
  body.push(...choiceElements(choices));
  return {
    type: "message",
    // What a notification shows.
    summary: headline?.text ?? blocks.find((block) => block.type === "heading")?.text,
    attachments: [
      {
        contentType: "application/vnd.microsoft.card.adaptive",
        content: {
          type: "AdaptiveCard",
          // Teams takes `Action.Execute` from this version on.
          version: "1.5",
          msteams: { width: "Full" },
          body,
        },
      },
    ],
  };
}

export function fits(message: Message): boolean {
  if ((message.choices?.length ?? 0) > MAX_CHOICES) return false;
  return Buffer.byteLength(JSON.stringify(render(message)), "utf16le") <= MAX_MESSAGE_BYTES;
}
