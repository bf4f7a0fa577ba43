import {
  type APIButtonComponentWithCustomId,
  type APIModalInteractionResponseCallbackData,
  type APIModalSubmission,
  ButtonStyle,
  ComponentType,
  MessageFlags,
  type RESTPostAPIChannelMessageJSONBody,
  TextInputStyle,
} from "discord-api-types/v10";
import type { Action, Message } from "../../src/channel/index.ts";
import { markdown } from "./markdown.ts";

const STYLES = {
  "allow-once": ButtonStyle.Success,
  "allow-always": ButtonStyle.Primary,
  deny: ButtonStyle.Danger,
} as const;

/** The whole message, for a post, an edit or a reply: an edit that omits `allowed_mentions` allows them all. */
export function messageBody(message: Message, flags = 0): RESTPostAPIChannelMessageJSONBody {
  const row = message.actions.flatMap(buttons);
  return {
    content: markdown(message),
    components: row.length > 0 ? [{ type: ComponentType.ActionRow, components: row }] : [],
    allowed_mentions: { parse: [] },
    flags: flags | MessageFlags.SuppressEmbeds,
  };
}

function buttons({ decision, label, token }: Action): APIButtonComponentWithCustomId[] {
  const type = ComponentType.Button;
  const answer = { type, style: STYLES[decision], label, custom_id: `answer:${token}` } as const;
  if (decision !== "deny") return [answer];
  return [answer, { type, style: ButtonStyle.Secondary, label: "Deny with reason…", custom_id: `reason:${token}` }];
}

/** Undefined for a control that another program put up with the same bot. */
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

export function reasonIn({ components: [field] }: APIModalSubmission): string | undefined {
  if (field?.type !== ComponentType.Label || field.component.type !== ComponentType.TextInput) return undefined;
  return field.component.value?.trim() || undefined;
}
