// How each Teams client shows the runs of a RichTextBlock. The rules are those of the `adaptivecards` package and of
// microsoft/Teams-AdaptiveCards-Mobile, whose files are named below.

export const CLIENTS = ["desktop", "ios", "android"] as const;
export type Client = (typeof CLIENTS)[number];

const TIME_FUNCTION = /\{\{(DATE|TIME)\((\d{4}-\d\d-\d\d)T(\d\d:\d\d):\d\d(?:Z|[+-]\d\d:\d\d)(?:, ?[A-Z]+)?\)\}\}/g;

/** DateTimePreparser.cpp, and text-formatters.js on the desktop. */
export function withTimes(text: string): string {
  return text.replace(TIME_FUNCTION, (_, name, date, time) => (name === "DATE" ? date : time));
}

const ENTITIES = { amp: "&", quot: '"', lt: "<", gt: ">", nbsp: "\u00a0" };

/** TextElementProperties.cpp decodes these five whenever a run's text is set. */
function decoded(text: string): string {
  return text.replace(/&(amp|quot|lt|gt|nbsp);/g, (_, name) => ENTITIES[name]);
}

/** HTML drops spaces and tabs at the ends of a line, and shows several as one space. */
export function collapsed(text: string): string {
  return text.replace(/[ \t]+/g, " ").replace(/(?<=^|\n) | (?=\n|$)/g, "");
}

// MarkDownBlockParser.cpp. Where it has more conditions than these, the fake takes the text for Markdown.
/** A block starts at a line, after a bracket, `](` or `)`, and after digits or signs that began no list. */
const LIST_ITEM = /((?:^|\]\(|[\n\r[\])])[\d+-]*?)[-+*] +/g;
const LINK = /\[(.*?)\]\((?!\s)((?:[^()]|\([^()]*\))*|.*)\)/gs;
/** An underscore between two letters or digits neither opens nor closes. */
const EMPHASIS = /(\*+(?!\*)|(?!(?<=[a-z\d])_[a-z\d])_+(?!_))(?! )(.+?)(?:\*+|(?!(?<=[a-z\d])_[a-z\d])_+)/gis;

/** UtiliOS.mm: a run in which the parser finds Markdown is shown as HTML, and any other as it is. */
function iosRun(run: string, effects: string[]): string {
  // The text is set twice: when the card is parsed, and when the run is prepared.
  const text = withTimes(decoded(decoded(run)));
  const parsed = text
    .replace(LIST_ITEM, "$1• ")
    .replace(LINK, (_, label, url) => {
      effects.push(`link ${url}`);
      return label;
    })
    .replace(EMPHASIS, "$2");
  return (parsed === text ? text : collapsed(parsed)).replace(/\\([*_])/g, "$1");
}

const RENDERERS: Record<Client, (runs: string[], effects: string[]) => string> = {
  desktop: (runs) => collapsed(runs.map(withTimes).join("")),
  ios: (runs, effects) => runs.map((run) => iosRun(run, effects)).join(""),
  // RichTextBlockRenderer.java reads no Markdown.
  android: (runs) => runs.map((run) => withTimes(decoded(run))).join(""),
};

/** What a person reads: a no-break space looks like any other, and an em space like a tab. */
export function showRuns(client: Client, runs: string[], effects: string[] = []): string {
  return RENDERERS[client](runs, effects).replaceAll("\u00a0", " ").replaceAll("\u2003", "\t");
}
