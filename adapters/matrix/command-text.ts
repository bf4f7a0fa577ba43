import type { RoomEvent } from "./room-event.ts";

const QUOTE = /^(?:>.*(?:\n|$))+/;
const HTML_QUOTE = /^<mx-reply>.*?<\/mx-reply>/s;
const PILL = /^\s*(?:<p>)?<a href=["']https:\/\/matrix\.to\/#\/([^"'?>]+)["'?][^>]*>([^<]*)<\/a>/;
const MARKDOWN_PILL = /^\[[^\]]*\]\(https:\/\/matrix\.to\/#\/([^)?]+)(?:\?[^)]*)?\)/;
const ADDRESSED = /^([/!]\w+)(@\S+)/;

/** What a person typed, if it could be a command for this bot or is a reply to it. */
export function commandText(
  content: RoomEvent["content"],
  botId: string,
  isReply = false,
): { text: string; mentioned: boolean } | undefined {
  const relation = content["m.relates_to"];
  const edit = relation?.rel_type === "m.replace" || "m.new_content" in content;
  if (content.msgtype !== "m.text" || content.body === undefined || edit) return undefined;

  // Older clients start a reply with a quote of the message that it answers.
  const body = (relation?.["m.in_reply_to"] ? content.body.replace(QUOTE, "") : content.body).trim();
  const mention = leadingMention(body, content.formatted_body?.replace(HTML_QUOTE, ""), botId);
  const text = mention ? body.slice(mention.length).replace(/^[:,]?\s*/, "") : body;
  if (!mention && !/^[/!]/.test(text) && !(isReply && text)) return undefined;

  const name = ADDRESSED.exec(text)?.[2]?.toLowerCase();
  if (name && !namesOf(botId).includes(name)) return undefined;
  return { text: text.replace(ADDRESSED, "$1"), mentioned: mention !== undefined };
}

/** The start of the body that names the bot. Clients write a mention (a "pill") as a display name, an id or a link. */
function leadingMention(body: string, html: string | undefined, botId: string): string | undefined {
  const isBot = (link = ""): boolean => link.replace(/%40/, "@").replace(/%3A/gi, ":") === botId;

  const markdown = MARKDOWN_PILL.exec(body);
  if (isBot(markdown?.[1])) return markdown?.[0];

  const word = /^@\S*?(?=[:,]?(?:\s|$))/.exec(body)?.[0];
  if (word && namesOf(botId).includes(word.toLowerCase())) return word;

  const [, link, label] = PILL.exec(html ?? "") ?? [];
  if (!label || !isBot(link)) return undefined;
  // A label with HTML entities differs from the body, but clients end the mention with a colon.
  return body.startsWith(label) ? label : /^[^:\n]+(?=:)/.exec(body)?.[0];
}

function namesOf(botId: string): string[] {
  const id = botId.toLowerCase();
  return [id, id.slice(0, id.indexOf(":"))];
}
