import { createRequire } from "node:module";
import { CLIENTS, type Client, collapsed, showRuns, withTimes } from "./clients.ts";

// The package's main entry cannot be loaded in Node.
const cards = createRequire(import.meta.url)("adaptivecards/dist/adaptivecards.js");

export interface Button {
  verb: string;
  data: Record<string, unknown>;
  associatedInputs?: string;
  /** What a reader takes it to mean: its title, or the text beside it. */
  label: string;
}

/** A bot's activity as Teams' clients show it. */
export interface Shown {
  text: Record<Client, string>;
  effects: string[];
  buttons: Button[];
  inputs: string[];
  notification?: string;
  grave?: boolean;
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
    case "ColumnSet":
      return element.columns.flatMap((column) => column.items.flatMap((item) => lines(item, client, effects)));
    case "Input.Text":
    case "ActionSet":
      return [];
    default:
      throw new Error(`the fake cannot show a ${element.type}`);
  }
}

/** The buttons of a card, or of one element. A phone cuts a long title. */
function buttonsIn(element, beside?: string): Button[] {
  if (element.actions?.length > 6) throw new Error("more than six actions");
  const caption = element.columns ? lines(element, "ios", []).join("\n") : beside;
  const own = (element.actions ?? [])
    .filter((action) => action.type === "Action.Execute")
    .map((action) => ({ ...action, label: caption ?? action.title.replace(/(?<=^.{30}).+/s, "…") }));
  const children = element.body ?? element.columns ?? element.items ?? [];
  return [...children.flatMap((child) => buttonsIn(child, caption)), ...own];
}

/** Parses a card as the version that it claims, which must be one that Teams has. */
function validate(content): void {
  const version = cards.Version.parse(content.version, new cards.SerializationContext());
  if (!version || version.compareTo(cards.Versions.v1_5) > 0) throw new Error(`no card version ${content.version}`);
  const context = new cards.SerializationContext(version);
  const card = new cards.AdaptiveCard();
  card.parse(content, context);
  card.hostConfig = new cards.HostConfig({ actions: { maxActions: 6 } });
  const problem = context.eventCount > 0 ? context.getEventAt(0) : card.validateProperties().validationEvents[0];
  if (problem) throw new Error(`invalid card: ${problem.message}`);
  // The library knows Action.Execute from 1.4, but Teams' guide to Universal Actions asks for 1.5.
  const executes = buttonsIn(content).length > 0;
  if (executes && version.compareTo(cards.Versions.v1_5) < 0) throw new Error("Action.Execute on a card before 1.5");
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
  const buttons = buttonsIn(card);
  const inputs = card.body.filter((element) => element.type === "Input.Text").map((input) => input.id);
  const shown = onEachClient((client) => card.body.flatMap((element) => lines(element, client, effects)).join("\n"));
  const grave = card.body[0]?.inlines?.[0]?.color === "Attention";
  return { text: shown, effects, buttons, inputs, notification: activity.summary, grave };
}
