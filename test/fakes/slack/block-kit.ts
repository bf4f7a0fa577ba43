// Checks Block Kit as Slack does, and works out what a reader sees and which markup took effect.

/** Slack's `ok: false`. With a `violation`, the caller broke a documented rule. */
export class Refusal extends Error {
  constructor(error, { violation, ...extra } = {}) {
    super(error);
    this.violation = violation;
    this.body = { ok: false, error, ...extra };
  }
}

export function demand(holds, error, violation) {
  if (!holds) throw new Refusal(error, { violation });
}

const valid = (holds, rule) => demand(holds, "invalid_blocks", rule);

function sized(text, max, what) {
  valid(typeof text === "string" && text.length > 0 && text.length <= max, `${what} takes 1 to ${max} characters`);
  return text;
}

const readEntities = (text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");

const BARE_LINK = /\bhttps?:\/\/[^\s<>]+|\b[a-z0-9-]+\.(?:com|org|net|io)\b/g;

/** Text in Slack's markup: `<…>` always takes effect, and bare links and names do unless parsing is off. */
function readMarkup(markup, effects, { links, names }) {
  const bare = markup.replace(/<([^<>]+)>/g, (_, target) => {
    effects.push(`${/^[@#!]/.test(target) ? "mention" : "link"}:${target}`);
    return "";
  });
  if (links) effects.push(...(bare.match(BARE_LINK) ?? []).map((url) => `link:${url}`));
  if (names) effects.push(...(bare.match(/(?<!\w)[@#]\w+/g) ?? []).map((name) => `mention:${name}`));
  return readEntities(bare);
}

function readText(object, max, what, effects) {
  const text = sized(object?.text, max, what);
  if (object.type === "plain_text") return readEntities(object.emoji === false ? text : text.replace(/:\w+:/g, "🙂"));
  valid(object.type === "mrkdwn" && effects, `${what} must be plain_text`);
  const parsed = !object.verbatim;
  return readMarkup(text, effects, { links: parsed, names: parsed }).replace(/(```|[`*_~])(.+?)\1/gs, "$2");
}

function readRichElement(element, preformatted, effects) {
  if (element.type === "text") return sized(element.text, Number.POSITIVE_INFINITY, "a text element");
  if (element.type === "link") {
    effects.push(`link:${element.url}`);
    return element.text ?? element.url;
  }
  valid(!preformatted, "preformatted text takes only text and links");
  if (element.type === "emoji") return `:${element.name}:`;
  if (element.type === "date") {
    valid(Number.isInteger(element.timestamp) && element.format, "a date needs whole seconds and a format");
    return element.fallback ?? new Date(element.timestamp * 1000).toISOString();
  }
  valid(["user", "usergroup", "channel", "broadcast"].includes(element.type), `unknown element ${element.type}`);
  effects.push(`mention:${element.user_id ?? element.usergroup_id ?? element.channel_id ?? element.range}`);
  return "@";
}

function readParagraph({ type, elements }, effects) {
  valid(/^rich_text_(section|preformatted|quote)$/.test(type) && elements?.length > 0, `bad or empty ${type}`);
  return elements.map((element) => readRichElement(element, type === "rich_text_preformatted", effects)).join("");
}

function readButtons({ elements, block_id }) {
  valid(elements?.length > 0 && elements.length <= 25, "an actions block takes 1 to 25 elements");
  valid(new Set(elements.map((button) => button.action_id)).size === elements.length, "action_id is repeated");
  return elements.map(({ type, text, action_id, value, style }) => {
    valid(type === "button" && [undefined, "primary", "danger"].includes(style), "not a button, or an unknown style");
    sized(action_id, 255, "action_id");
    sized(value, 2000, "a button's value");
    const label = readText(text, 75, "a button's text");
    // The docs warn that the text "may truncate with ~30 characters".
    return { type, block_id, action_id, value, label: label.length > 30 ? `${label.slice(0, 30)}…` : label };
  });
}

function readBlocks(blocks, effects) {
  valid(Array.isArray(blocks) && blocks.length <= 50, "a message takes up to 50 blocks");
  demand(JSON.stringify(blocks).length <= 13_000, "msg_blocks_too_long", "blocks take about 13,000 characters in all");
  const lines = [];
  const buttons = [];
  for (const block of blocks) {
    if (block.block_id !== undefined) sized(block.block_id, 255, "block_id");
    if (block.type === "header") lines.push(readText(block.text, 150, "a header"));
    else if (block.type === "section" && block.accessory) {
      // A reader takes the text beside a button for its label.
      const [button] = readButtons({ block_id: block.block_id, elements: [block.accessory] });
      buttons.push({ ...button, label: readText(block.text, 3000, "a section", effects) });
    } else if (block.type === "section") lines.push(readText(block.text, 3000, "a section", effects));
    else if (block.type === "rich_text") lines.push(...block.elements.map((each) => readParagraph(each, effects)));
    else if (block.type === "actions") buttons.push(...readButtons(block));
    else valid(block.type === "divider", `unknown block ${block.type}`);
  }
  const paragraphs = blocks.flatMap((block) => (block.type === "rich_text" ? block.elements : []));
  const languages = paragraphs.flatMap(({ language }) => language ?? []);
  const grave = paragraphs[0]?.elements[0].name === "red_circle";
  return { text: lines.join("\n").slice(grave ? ":red_circle: ".length : 0), buttons, languages, grave };
}

/** `args` are those of a post, an edit or a reply, with `blocks` parsed. */
export function readMessage({ text = "", blocks, parse, link_names, unfurl_links, unfurl_media }) {
  demand(text !== "" || blocks?.length > 0, "no_text", "a message needs text or blocks");
  demand(text.length <= 4000, "msg_too_long", "text takes up to 4,000 characters");
  const effects = [];
  const names = parse === "full" || ["true", "1"].includes(link_names);
  const notification = readMarkup(text, effects, { links: parse !== "none", names });
  const shown = blocks?.length > 0 ? readBlocks(blocks, effects) : { text: notification, buttons: [] };
  if (unfurl_links !== "false" || unfurl_media !== "false") {
    const linked = effects.filter((effect) => effect.startsWith("link:")).map((effect) => effect.slice(5));
    effects.push(...new Set([...linked, ...(text.match(BARE_LINK) ?? [])].map((url) => `preview:${url}`)));
  }
  return { ...shown, notification, effects };
}

/** Checks a modal that asks for one line of text, and gives its input block. */
export function readModal({ type, title, submit, close, private_metadata = "", blocks }) {
  valid(type === "modal" && private_metadata.length <= 3000, "a modal takes 3,000 characters of private_metadata");
  for (const label of [title, submit, close ?? title]) readText(label, 24, "a modal's title or button");
  const input = blocks.find((block) => block.type === "input");
  valid(input?.element.type === "plain_text_input", "the modal has no text input");
  valid((input.element.max_length ?? 1) <= 3000, "max_length is at most 3,000");
  readText(input.label, 2000, "an input's label");
  return input;
}
