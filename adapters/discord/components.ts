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
import type { Action, Message } from "../../src/channel/index.ts";
import { markdown } from "./markdown.ts";

const STYLES = {
  "allow-once": ButtonStyle.Success,
  "allow-always": ButtonStyle.Primary,
  deny: ButtonStyle.Danger,
} as const;

/** A message in the form that the SDK takes for a reply to an interaction. It pings nobody and previews no link. */
export function messageOptions(message: Message, flags = 0): BaseMessageOptions & { flags: number } {
  const row = message.actions.flatMap(buttons);
  return {
    content: markdown(message),
    components: row.length > 0 ? [{ type: ComponentType.ActionRow, components: row }] : [],
    allowedMentions: { parse: [] },
    flags: flags | MessageFlags.SuppressEmbeds,
  };
}

/** The same as a REST body. Edits need all of it too: an edit without `allowed_mentions` allows every mention. */
export function messageBody(message: Message): object {
  const { allowedMentions, ...body } = messageOptions(message);
  return { ...body, allowed_mentions: allowedMentions };
}

function buttons({ decision, label, token }: Action): APIButtonComponentWithCustomId[] {
  const type = ComponentType.Button;
  const answer = { type, style: STYLES[decision], label, custom_id: `answer:${token}` } as const;
  if (decision !== "deny") return [answer];
  return [answer, { type, style: ButtonStyle.Secondary, label: "Deny with reason…", custom_id: `reason:${token}` }];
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
