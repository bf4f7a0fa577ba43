import { createRequire } from "node:module";
import { CLIENTS, type Client, collapsed, showRuns, withTimes } from "./clients.ts";

// The package's main entry cannot be loaded in Node.
const cards = createRequire(import.meta.url)("adaptivecards/dist/adaptivecards.js");

export interface Button {
  verb: string;
  data: Record<string, unknown>;
  associatedInputs?: string;
}

/** A bot's activity as Teams' clients show it. */
export interface Shown {
  text: Record<Client, string>;
  effects: string[];
  buttons: Button[];
  inputs: string[];
}

function onEachClient(text: (client: Client) => string): Shown["text"] {
  return Object.fromEntries(CLIENTS.map((client) => [client, text(client)])) as Shown["text"];
}

function withMarkdown(text: string, effects: string[]): string {
  for (const [url] of text.matchAll(/https?:\/\/[^\s)]+/g)) effects.push(`link ${url}`);
  return collapsed(text.replace(/\[([^\]]*)\]\([^)]*\)/g, "$1").replace(/(\*\*|_|`)(.+?)\1/g, "$2"));
}

function lines(element, client: Client, effects: string[]): string[] {
  switch (element.type) {
    case "Container":
      return element.items.flatMap((item) => lines(item, client, effects));
    case "TextBlock":
      return [withMarkdown(withTimes(element.text), effects)];
    case "RichTextBlock": {
      if (element.inlines.some((run) => run.selectAction)) effects.push("link in a run");
      const runs = element.inlines.map((run) => run.text);
      return [showRuns(client, runs, effects)];
    }
    case "Input.Text":
      return [];
    default:
      throw new Error(`the fake cannot show a ${element.type}`);
  }
}

/** Parses a card as the version that it claims, which must be one that Teams has. */
function validate(content): void {
  const version = cards.Version.parse(content.version, new cards.SerializationContext());
  if (!version || version.compareTo(cards.Versions.v1_5) > 0) throw new Error(`no card version ${content.version}`);
  const context = new cards.SerializationContext(version);
  const card = new cards.AdaptiveCard();
  card.parse(content, context);
  const problem = context.eventCount > 0 ? context.getEventAt(0) : card.validateProperties().validationEvents[0];
  if (problem) throw new Error(`invalid card: ${problem.message}`);
  // The library knows Action.Execute from 1.4, but Teams' guide to Universal Actions asks for 1.5.
  const executes = content.actions?.some((action) => action.type === "Action.Execute");
  if (executes && version.compareTo(cards.Versions.v1_5) < 0) throw new Error("Action.Execute on a card before 1.5");
  if (content.actions?.length > 6) throw new Error("more than six actions");
}

/** Throws where Teams would refuse the activity, or could not show it as one message. */
export function show(activity): Shown {
  const { type, text, attachments = [], entities = [] } = activity;
  if (type !== "message") throw new Error(`not a message: ${type}`);
  if (attachments.length + (text ? 1 : 0) !== 1) throw new Error("an activity must be either text or one card");
  const card = attachments[0]?.content;
  const effects = [...entities, ...(card?.msteams?.entities ?? [])].map((entity) => `mention ${entity.text}`);
  if (text) return { text: onEachClient(() => withMarkdown(text, effects)), effects, buttons: [], inputs: [] };

  if (attachments[0].contentType !== "application/vnd.microsoft.card.adaptive") throw new Error("not an Adaptive Card");
  validate(card);
  const buttons = (card.actions ?? []).filter((action) => action.type === "Action.Execute");
  const inputs = card.body.filter((element) => element.type === "Input.Text").map((input) => input.id);
  const shown = onEachClient((client) => card.body.flatMap((element) => lines(element, client, effects)).join("\n"));
  return { text: shown, effects, buttons, inputs };
}
