import type { types } from "@slack/bolt";
import type { Action, Choice, Message } from "../../src/channel/index.ts";

/** The `action_id` of the button that asks for a reason. The other buttons are named for their decisions. */
export const ASK_REASON = "ask-reason";

export const MAX_LABEL_CHARS = 75;
/** A row takes 25 buttons, but that many long labels would leave no room for the message. */
export const MAX_CHOICES = 20;
/** Slack's clients may cut a button's text after about this many characters. */
const VISIBLE_LABEL_CHARS = 30;

const STYLES = { "allow-once": "primary", "allow-always": undefined, deny: "danger" } as const;

/** `key` becomes the id of the first block, which identifies the message when Slack sends it back as an event. */
export function buttonBlocks({ actions, choices = [] }: Message, key?: string): types.KnownBlock[] {
  const blocks = [...row(actions.flatMap(decisionButtons)), ...choiceBlocks(choices)];
  return blocks.map((block, index) => (index === 0 ? { ...block, block_id: key } : block));
}

function decisionButtons({ decision, label, token }: Action): types.Button[] {
  const main = { ...button(decision, label, token), style: STYLES[decision] };
  return decision === "deny" ? [main, button(ASK_REASON, "Deny with reason…", token)] : [main];
}

/** If any label could be cut, each gets a line of its own, with a button beside it. */
function choiceBlocks(choices: readonly Choice[]): types.KnownBlock[] {
  if (choices.every(({ label }) => label.length <= VISIBLE_LABEL_CHARS)) {
    return row(choices.map(({ label, token }, index) => button(`choice-${index}`, label, token)));
  }
  return choices.map(({ label, token }, index) => ({
    type: "section",
    text: plain(label),
    accessory: button(`choice-${index}`, "Select", token),
  }));
}

function row(elements: types.Button[]): types.KnownBlock[] {
  return elements.length > 0 ? [{ type: "actions", elements }] : [];
}

function button(id: string, label: string, token: string): types.Button {
  return { type: "button", action_id: id, text: plain(label), value: token };
}

/** Plain text has no mentions or links, but Slack decodes three entities in it, and `:name:` unless `emoji` is off. */
function plain(text: string): types.PlainTextElement {
  return { type: "plain_text", text: text.replace(/&(?=amp;|lt;|gt;)/g, "&amp;"), emoji: false };
}
