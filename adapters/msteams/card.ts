import type { Action, Block, Message } from "../../src/channel/index.ts";
import { literalRuns } from "./text.ts";

/** Teams refuses at about 100 KB of UTF-16, counting what it adds itself, and advises staying within 80. */
const MAX_MESSAGE_BYTES = 80_000;
const MAX_REASON_CHARS = 500;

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

function element(block: Block): Element {
  switch (block.type) {
    case "heading":
      return paragraph(runs(block.text, { weight: "Bolder", size: "Medium" }));
    case "text":
      return paragraph(runs(block.text));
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

const REASON_INPUT: Element = {
  type: "Input.Text",
  id: "reason",
  placeholder: "Reason, if you deny (optional)",
  maxLength: MAX_REASON_CHARS,
};

/** One Adaptive Card and no `text`: Teams would split the two into separate messages, and edit neither. */
export function render({ blocks, actions }: Message): CardActivity {
  const body = blocks.map(element);
  if (actions.some((action) => action.decision === "deny")) body.push(REASON_INPUT);
  return {
    type: "message",
    // What a notification shows.
    summary: blocks.find((block) => block.type === "heading")?.text,
    attachments: [
      {
        contentType: "application/vnd.microsoft.card.adaptive",
        content: {
          type: "AdaptiveCard",
          // Teams takes `Action.Execute` from this version on.
          version: "1.5",
          msteams: { width: "Full" },
          body,
          actions: actions.map(button),
        },
      },
    ],
  };
}

export function fits(message: Message): boolean {
  return Buffer.byteLength(JSON.stringify(render(message)), "utf16le") <= MAX_MESSAGE_BYTES;
}
