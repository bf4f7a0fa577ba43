import { malformed } from "./refusal.ts";

const TAGS = new Map(
  Object.entries({
    b: "bold",
    strong: "bold",
    i: "italic",
    em: "italic",
    u: "underline",
    ins: "underline",
    s: "strikethrough",
    strike: "strikethrough",
    del: "strikethrough",
    span: "spoiler",
    "tg-spoiler": "spoiler",
    "tg-emoji": "custom_emoji",
    "tg-time": "date_time",
    a: "text_link",
    code: "code",
    pre: "pre",
    blockquote: "blockquote",
  }),
);
const ENTITY_TYPES = new Set([...TAGS.values(), "text_mention", "expandable_blockquote"]);
const NAMED_CHARACTERS = { lt: "<", gt: ">", amp: "&", quot: '"' };

const AUTO_LINKS = {
  mention: /(?<!\w)@\w{3,32}/g,
  url: /\b(?:https?|tg):\/\/\S+|\b[a-z\d-]{1,63}\.(?:com|org|net|io|me|sh|py|dev|test|example)\b/gi,
  bot_command: /(?<![\w/<>])\/\w{1,64}(?:@\w+)?(?![\w/<>])/g,
  hashtag: /(?<!\w)#[a-z]\w*/gi,
  cashtag: /(?<!\w)\$[A-Z]{1,8}\b/g,
  phone_number: /\+\d[\d -]{6,}\d/g,
};

/** The text that readers get from a post or an edit, and the mentions, links and commands that took effect in it. */
export function readText(params) {
  const source = String(params.text ?? "");
  if (!source.isWellFormed()) throw malformed("strings must be encoded in UTF-8");
  if (Buffer.byteLength(source) > 32_768) throw malformed("text is too long");
  const parsed = params.parse_mode
    ? parseMarkup(source, params.parse_mode)
    : { text: source, entities: params.entities };
  for (const entity of parsed.entities ?? []) checkEntity(entity, parsed.text);
  const entities = (parsed.entities ?? []).slice(0, 100);

  const text = clean(parsed.text, entities);
  if (!text.trim()) throw malformed("message text is empty");
  if (text.length > 4096) throw malformed("message is too long");

  const links = entities.filter(({ type }) => type === "text_link" || type === "text_mention");
  const effects = [...links.map(({ type }) => type), ...autoLinks(parsed.text, entities)];
  const previews = !(params.link_preview_options?.is_disabled || params.disable_web_page_preview);
  if (previews && effects.some((effect) => /^(url|text_link)/.test(effect))) effects.push("preview");
  return { text, entities, effects };
}

/** The rows of buttons in a `reply_markup`. */
export function readKeyboard(markup) {
  const rows = markup?.inline_keyboard ?? [];
  // Telegram does not publish these two limits. They are the ones that python-telegram-bot records.
  if (rows.flat().length > 100 || rows.some((row) => row.length > 8)) throw malformed("reply markup is too long");
  for (const { text, callback_data: data, url, style } of rows.flat()) {
    if (!text || (data === undefined && !url)) throw malformed("text buttons are unallowed in the inline keyboard");
    if (!text.isWellFormed()) throw malformed("inline keyboard button text must be encoded in UTF-8");
    if (data === "" || Buffer.byteLength(data ?? "") > 64) throw malformed("BUTTON_DATA_INVALID");
    if (style && !["primary", "success", "danger"].includes(style)) throw malformed("invalid button style specified");
  }
  return rows;
}

function checkEntity({ type, offset, length }, text) {
  if (!ENTITY_TYPES.has(type)) throw malformed("can't parse MessageEntity: Unsupported type specified");
  if (!(offset >= 0 && length > 0 && offset + length <= text.length)) throw malformed("entity is outside the text");
  if (!text.slice(offset, offset + length).isWellFormed()) throw malformed("entity splits a UTF-16 symbol");
}

/** Telegram drops some characters, turns controls into spaces, and trims all but what an entity begins with. */
function clean(text, entities) {
  const kept = text
    .replace(/[\r\u2028-\u202e]|\u030a|\u0333|\u033f/g, "")
    .replace(/[^\n -\uffff]/g, " ")
    .replace(/(?<![ \n])[ \n]+$/, "");
  return kept.slice(Math.min(kept.search(/[^ \n]|$/), ...entities.map(({ offset }) => offset)));
}

function autoLinks(text, entities) {
  let exposed = text;
  for (const { type, offset, length } of entities) {
    if (type !== "code" && type !== "pre") continue;
    exposed = exposed.slice(0, offset) + " ".repeat(length) + exposed.slice(offset + length);
  }
  return Object.entries(AUTO_LINKS).flatMap(([type, pattern]) =>
    (exposed.match(pattern) ?? []).map((found) => `${type} ${found}`),
  );
}

function parseMarkup(source, mode) {
  if (mode.toLowerCase() !== "html") throw malformed("this fake parses only the HTML parse_mode");
  let text = "";
  const entities = [];
  const open = [];
  for (const [token, closing, tag] of source.matchAll(/<(\/?)([\w-]*)[^>]*>?|[^<]+/g)) {
    if (tag === undefined) {
      text += token.replace(/&(?:(lt|gt|amp|quot)|#(x[\da-fA-F]+|\d+));/g, (_, name, number) =>
        name ? NAMED_CHARACTERS[name] : String.fromCodePoint(Number(`0${number}`)),
      );
    } else if (!TAGS.has(tag) || !token.endsWith(">")) {
      throw malformed(`can't parse entities: Unsupported start tag "${tag}"`);
    } else if (!closing) {
      open.push({ tag, offset: text.length });
    } else {
      const start = open.pop();
      if (start?.tag !== tag) throw malformed(`can't parse entities: Unmatched end tag "${tag}"`);
      const length = text.length - start.offset;
      if (length > 0) entities.push({ type: TAGS.get(tag), offset: start.offset, length });
    }
  }
  if (open.length > 0) throw malformed("can't parse entities: Can't find end tag");
  return { text, entities };
}
