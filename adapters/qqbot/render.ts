import type { Action, Block, Choice, Message } from "../../src/channel/index.ts";

/** QQ publishes no figure. Tencent's own plugin sends up to 5,000. */
const MAX_CONTENT_CHARS = 4000;
const MAX_LABEL_CHARS = 10;
/** A keyboard has five rows, and the decisions take one. More than three labels in a row are cut on a phone. */
const CHOICES_IN_A_ROW = 3;
export const MOST_CHOICES = 4 * CHOICES_IN_A_ROW;

const STYLE = { grey: 0, blue: 1 };
const CALLBACK = 1;
/** Countersign checks who pressed. */
const EVERYONE = 2;

/** QQ's own tags mention people and send commands. Its docs do not say that code disarms them, so they show as escapes. */
const withoutTags = (text: string): string => text.replace(/<(?=qqbot-|@!?[\da-f-]{32})/gi, "\\u{003C}");

const escaped = (text: string): string => withoutTags(text).replace(/[\\`*_~[\]<>#|&]/g, "\\$&");

/** A run of backticks that is longer than any in the text. */
function ticksAround(text: string, fewest: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), fewest));
}

function inlineCode(text: string): string {
  const ticks = ticksAround(text, 1);
  // Markdown drops one space from each end, unless there is nothing else.
  const pad = /^[` ]|[` ]$/.test(text) && /[^ ]/.test(text) ? " " : "";
  return text && ticks + pad + withoutTags(text) + pad + ticks;
}

function renderBlock(block: Block): string {
  switch (block.type) {
    case "heading":
      return `**${escaped(block.text)}**`;
    case "text":
      return block.url ? `${escaped(block.text.slice(0, -block.url.length))}<${block.url}>` : escaped(block.text);
    case "field":
      return `${escaped(block.label)}: ${inlineCode(block.text)}`;
    case "code": {
      const fence = ticksAround(block.text, 3);
      return `${fence}${block.language ?? ""}\n${withoutTags(block.text)}\n${fence}`;
    }
  }
}

const isTooLong = ({ label }: Choice): boolean => label.length > MAX_LABEL_CHARS;
const letterOf = (index: number): string => String.fromCharCode(65 + index);

/** Two cut labels can look alike, so each gets a letter, and the message gives it in full. */
function shortLabel(choice: Choice, index: number): string {
  if (!isTooLong(choice)) return choice.label;
  const start = `${letterOf(index)}: ${choice.label}`.slice(0, MAX_LABEL_CHARS - 1);
  return `${start.replace(/[\uD800-\uDBFF]$/, "")}…`;
}

function markdown({ headline, blocks, choices = [] }: Message): string {
  const fullLabels = choices.flatMap((choice, index): Block[] =>
    isTooLong(choice) ? [{ type: "field", label: `Button ${letterOf(index)}`, text: choice.label }] : [],
  );
  const lines = [
    ...(headline ? [`${headline.grave ? "🔴" : "🔹"} ${inlineCode(headline.text)}`] : []),
    ...[...blocks, ...fullLabels].map(renderBlock),
  ];
  // Two spaces make a line break.
  return lines.join("  \n");
}

export const fits = (message: Message): boolean => markdown(message).length <= MAX_CONTENT_CHARS;

function button(label: string, token: string, style: number): object {
  return {
    id: token,
    render_data: { label, visited_label: label, style },
    action: {
      type: CALLBACK,
      permission: { type: EVERYONE },
      data: token,
      unsupport_tips: "Update QQ, or type the command on the card.",
    },
  };
}

function decisionButton({ decision, label, token }: Action): object {
  const style = decision === "allow-once" ? STYLE.blue : STYLE.grey;
  return button(decision === "allow-always" ? "Always" : label, token, style);
}

function rowsOf({ actions, choices = [] }: Message): object[] {
  const buttons = choices.map((choice, index) => button(shortLabel(choice, index), choice.token, STYLE.grey));
  const rows = actions.length > 0 ? [actions.map(decisionButton)] : [];
  while (buttons.length > 0) rows.push(buttons.splice(0, CHOICES_IN_A_ROW));
  return rows.map((row) => ({ buttons: row }));
}

/** Only a Markdown message can carry buttons. */
export function render(message: Message): object {
  const rows = rowsOf(message);
  return {
    msg_type: 2,
    markdown: { content: markdown(message) },
    ...(rows.length > 0 && { keyboard: { content: { rows } } }),
  };
}
