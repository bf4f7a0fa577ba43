import {
  type APIButtonComponentWithCustomId,
  type APIModalInteractionResponseCallbackData,
  type BaseMessageOptions,
  ButtonStyle,
  ComponentType,
  MessageFlags,
  type ModalSubmitInteraction,
  TextInputStyle,
} from "discord.js";
import type { Action, Choice, Message } from "../../src/channel/index.ts";
import { markdown } from "./markdown.ts";

const MAX_ROWS = 5;

const STYLES = {
  "allow-once": ButtonStyle.Success,
  "allow-always": ButtonStyle.Primary,
  deny: ButtonStyle.Danger,
} as const;

/** A message in the form that the SDK takes for a reply to an interaction. It pings nobody and previews no link. */
export function messageOptions(message: Message, flags = 0): BaseMessageOptions & { flags: number } {
  return {
    content: markdown(message),
    components: rows(message).map((components) => ({ type: ComponentType.ActionRow, components })),
    allowedMentions: { parse: [] },
    flags: flags | MessageFlags.SuppressEmbeds,
  };
}

/** The same as a REST body. Edits need all of it too: an edit without `allowed_mentions` allows every mention. */
export function messageBody(message: Message): object {
  const { allowedMentions, ...body } = messageOptions(message);
  return { ...body, allowed_mentions: allowedMentions };
}

type Button = APIButtonComponentWithCustomId;

/** The decisions share the first row. Choices are spread over all the others, since a phone is narrow. */
function rows({ actions, choices = [] }: Message): Button[][] {
  const all = actions.length > 0 ? [actions.flatMap(decisionButtons)] : [];
  const perRow = Math.ceil(choices.length / (MAX_ROWS - all.length));
  for (let start = 0; start < choices.length; start += perRow) {
    all.push(choices.slice(start, start + perRow).map(button));
  }
  return all;
}

function button({ label, token }: Choice): Button {
  return { type: ComponentType.Button, style: ButtonStyle.Secondary, label, custom_id: `answer:${token}` };
}

function decisionButtons(action: Action): Button[] {
  const answer = { ...button(action), style: STYLES[action.decision] };
  if (action.decision !== "deny") return [answer];
  return [answer, { ...button(action), label: "Deny with reason…", custom_id: `reason:${action.token}` }];
}

/** Undefined for a button or form that belongs to another program using the same bot. */
export function readCustomId(customId: string): { token: string; asksReason: boolean } | undefined {
  const [, purpose, token] = /^(answer|reason):(.+)$/.exec(customId) ?? [];
  return token ? { token, asksReason: purpose === "reason" } : undefined;
}

export const MAX_REASON_CHARS = 500;

/** The form carries the token, so it can be submitted after a restart. */
export function reasonModal(denyToken: string): APIModalInteractionResponseCallbackData {
  return {
    custom_id: `answer:${denyToken}`,
    title: "Deny this request",
    components: [
      {
        type: ComponentType.Label,
        label: "Reason",
        description: "The agent is told, and the card shows it.",
        component: {
          type: ComponentType.TextInput,
          custom_id: "reason",
          style: TextInputStyle.Paragraph,
          max_length: MAX_REASON_CHARS,
          required: false,
        },
      },
    ],
  };
}

export function reasonIn({ fields }: ModalSubmitInteraction): string | undefined {
  const field = fields.fields.get("reason");
  return (field?.type === ComponentType.TextInput && field.value?.trim()) || undefined;
}
