import {
  type APIApplicationCommandOptionChoice,
  type APIApplicationCommandStringOption,
  ApplicationCommandOptionType,
  ApplicationIntegrationType,
  type AutocompleteInteraction,
  type ChatInputCommandInteraction,
  InteractionContextType,
  type RESTPostAPIChatInputApplicationCommandsJSONBody,
} from "discord.js";
import { type CommandInfo, DECISIONS } from "../../src/channel/index.ts";
import { MAX_REASON_CHARS } from "./components.ts";

const MAX_CHOICES = 25;
const MAX_CHOICE_CHARS = 100;

const type = ApplicationCommandOptionType.String;
const inServersAndDms = {
  integration_types: [ApplicationIntegrationType.GuildInstall],
  contexts: [InteractionContextType.Guild, InteractionContextType.BotDM],
};

export type SlashCommand = RESTPostAPIChatInputApplicationCommandsJSONBody;
type Field = APIApplicationCommandStringOption;

const ID: Field = { type, name: "id", description: "The id on the card", required: true, autocomplete: true };
const REASON: Field = { type, name: "reason", description: "Why you deny it", max_length: MAX_REASON_CHARS };
const DECISION: Field = {
  type,
  name: "decision",
  description: "Your answer",
  required: true,
  choices: DECISIONS.map((value) => ({ name: value, value })),
};
const CODE: Field = { type, name: "code", description: "The one-time code from countersign init" };

/** A leading `ID` gets a field that suggests requests. The rest of the usage is one field of free text. */
function fieldsOf({ name, usage = "" }: CommandInfo): Field[] {
  if (name === "approve") return [ID, DECISION, REASON];
  if (name === "whoami") return [CODE];
  const [, id, rest] = /^(ID(?: |$))?(.*)/.exec(usage) ?? [];
  return [...(id ? [ID] : []), ...(rest ? [freeText(rest)] : [])];
}

function freeText(usage: string): Field {
  if (usage === "[reason]") return REASON;
  return { type, name: "text", description: shortened(usage), ...(!usage.startsWith("[") && { required: true }) };
}

export function slashCommands(commands: readonly CommandInfo[] = []): SlashCommand[] {
  return commands.map((command) => ({
    ...inServersAndDms,
    name: command.name,
    description: command.description,
    options: fieldsOf(command),
  }));
}

function option({ options }: ChatInputCommandInteraction | AutocompleteInteraction, name: string): string {
  return options.getString(name)?.trim() ?? "";
}

/** The command as text, as it is typed on other platforms. */
export function commandText(interaction: ChatInputCommandInteraction, command: CommandInfo): string {
  const values = fieldsOf(command).map(({ name }) => {
    const value = option(interaction, name);
    // One word only: "ID allow-once" pasted as the id must not override the decision that was picked.
    return name === ID.name ? value.split(/\s/)[0] : value;
  });
  return [`/${command.name}`, ...values].join(" ").trimEnd();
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
