import {
  type APIApplicationCommandOptionChoice,
  ApplicationCommandOptionType,
  ApplicationIntegrationType,
  type AutocompleteInteraction,
  type ChatInputCommandInteraction,
  InteractionContextType,
  type RESTPostAPIChatInputApplicationCommandsJSONBody,
} from "discord.js";
import { DECISIONS } from "../../src/channel/index.ts";
import { MAX_REASON_CHARS } from "./components.ts";

const MAX_CHOICES = 25;
const MAX_CHOICE_CHARS = 100;

const type = ApplicationCommandOptionType.String;
const inServersAndDms = {
  integration_types: [ApplicationIntegrationType.GuildInstall],
  contexts: [InteractionContextType.Guild, InteractionContextType.BotDM],
};

export const COMMANDS: readonly RESTPostAPIChatInputApplicationCommandsJSONBody[] = [
  {
    ...inServersAndDms,
    name: "approve",
    description: "Allow or deny a pending request",
    options: [
      { type, name: "id", description: "The id on the card", required: true, autocomplete: true },
      {
        type,
        name: "decision",
        description: "Your answer",
        required: true,
        choices: DECISIONS.map((value) => ({ name: value, value })),
      },
      { type, name: "reason", description: "Why you deny it", max_length: MAX_REASON_CHARS },
    ],
  },
  { ...inServersAndDms, name: "pending", description: "List the open requests that you may answer" },
  {
    ...inServersAndDms,
    name: "whoami",
    description: "Show the id that names you as an approver",
    options: [{ type, name: "code", description: "The one-time code from countersign init" }],
  },
];

function option({ options }: ChatInputCommandInteraction | AutocompleteInteraction, name: string): string {
  return options.getString(name)?.trim() ?? "";
}

/** The command as text, as it is typed on other platforms. Undefined if another program registered it. */
export function commandText(command: ChatInputCommandInteraction): string | undefined {
  switch (command.commandName) {
    case "approve": {
      // One word only: "ID allow-once" pasted as the id must not override the decision that was picked.
      const [id] = option(command, "id").split(/\s/);
      return `/approve ${id} ${option(command, "decision")} ${option(command, "reason")}`.trimEnd();
    }
    case "pending":
      return "/pending";
    case "whoami":
      return `/whoami ${option(command, "code")}`.trimEnd();
    default:
      return undefined;
  }
}

/** The requests whose id or summary contains what has been typed so far. */
export function idChoices(
  command: AutocompleteInteraction,
  pending: readonly { shortId: string; summary: string }[],
): APIApplicationCommandOptionChoice<string>[] {
  const typed = option(command, "id").toLowerCase();
  return pending
    .map(({ shortId, summary }) => ({ name: `${shortId} · ${summary}`, value: shortId }))
    .filter(({ name }) => name.toLowerCase().includes(typed))
    .slice(0, MAX_CHOICES)
    .map(({ name, value }) => ({ name: shortened(name), value }));
}

function shortened(name: string): string {
  const characters = [...name];
  return characters.length > MAX_CHOICE_CHARS ? `${characters.slice(0, MAX_CHOICE_CHARS - 1).join("")}…` : name;
}
