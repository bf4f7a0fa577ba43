import { createRequire } from "node:module";

// The package's main entry cannot be loaded in Node.
const cards = createRequire(import.meta.url)("adaptivecards/dist/adaptivecards.js");

export interface Button {
  verb: string;
  data: Record<string, unknown>;
  associatedInputs?: string;
}

/** A bot's activity as a Teams client shows it. */
export interface Shown {
  text: string;
  effects: string[];
  buttons: Button[];
  inputs: string[];
}

const TIME_FUNCTION = /\{\{(DATE|TIME)\((\d{4}-\d\d-\d\d)T(\d\d:\d\d):\d\d(?:Z|[+-]\d\d:\d\d)(?:, ?[A-Z]+)?\)\}\}/g;

function withTimes(text: string): string {
  return text.replace(TIME_FUNCTION, (_, name, date, time) => (name === "DATE" ? date : time));
}

/** As HTML lays it out: spaces collapse, but no-break spaces stay, and look like any other. */
function laidOut(text: string): string {
  return text.replace(/(?<=^|[ \n]) +/g, "").replaceAll("\u00a0", " ");
}

function withMarkdown(text: string, effects: string[]): string {
  for (const [url] of text.matchAll(/https?:\/\/[^\s)]+/g)) effects.push(`link ${url}`);
  return laidOut(text.replace(/\[([^\]]*)\]\([^)]*\)/g, "$1").replace(/(\*\*|_|`)(.+?)\1/g, "$2"));
}

function lines(element, shown: Shown): string[] {
  switch (element.type) {
    case "Container":
      return element.items.flatMap((item) => lines(item, shown));
    case "TextBlock":
      return [withMarkdown(withTimes(element.text), shown.effects)];
    case "RichTextBlock":
      if (element.inlines.some((run) => run.selectAction)) shown.effects.push("link in a run");
      return [laidOut(element.inlines.map((run) => withTimes(run.text)).join(""))];
    case "Input.Text":
      shown.inputs.push(element.id);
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
  if (content.actions?.length > 6) throw new Error("more than six actions");
}

/** Throws where Teams would refuse the activity, or could not show it as one message. */
export function show(activity): Shown {
  const { type, text, attachments = [], entities = [] } = activity;
  if (type !== "message") throw new Error(`not a message: ${type}`);
  if (attachments.length + (text ? 1 : 0) !== 1) throw new Error("an activity must be either text or one card");
  const card = attachments[0]?.content;
  const effects = [...entities, ...(card?.msteams?.entities ?? [])].map((entity) => `mention ${entity.text}`);
  if (text) return { text: withMarkdown(text, effects), effects, buttons: [], inputs: [] };

  if (attachments[0].contentType !== "application/vnd.microsoft.card.adaptive") throw new Error("not an Adaptive Card");
  validate(card);
  const buttons = (card.actions ?? []).filter((action) => action.type === "Action.Execute");
  const shown: Shown = { text: "", effects, buttons, inputs: [] };
  shown.text = card.body.flatMap((element) => lines(element, shown)).join("\n");
  return shown;
}
