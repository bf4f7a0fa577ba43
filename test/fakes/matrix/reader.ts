import { Violation } from "./homeserver.ts";

const BLOCKS = new Set(["p", "pre", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote"]);
const INLINE = new Set(["code", "strong", "em", "b", "i", "a", "span"]);
const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"' };
const LIVE = /\b(?:https?:\/\/|www\.)\S+|[@#][^\s:]+:[\w.-]+|@room\b/g;

/** Shows HTML as a client does: outside `<code>`, spaces collapse, and URLs and Matrix ids become links. */
export function readHtml(html) {
  const open = [];
  const effects = [];
  let text = "";
  for (const [piece, closing, tag] of html.matchAll(/<(\/?)(\w+)[^>]*>|[^<]+|</g)) {
    if (piece === "<") throw new Violation(400, "M_UNKNOWN", "a bare < in HTML");
    if (!tag) {
      const words = piece.replace(/&(amp|lt|gt|quot);/g, (_, name) => ENTITIES[name]);
      text += open.includes("code") ? words : words.replace(/[ \t\n]+/g, " ");
      if (!open.includes("code")) effects.push(...(words.match(LIVE) ?? []));
    } else if (tag === "br") {
      text += "\n";
    } else if (!closing) {
      if (!BLOCKS.has(tag) && !INLINE.has(tag)) throw new Violation(400, "M_UNKNOWN", `clients drop <${tag}>`);
      if (tag === "a") effects.push(piece);
      open.push(tag);
    } else {
      if (open.pop() !== tag) throw new Violation(400, "M_UNKNOWN", `</${tag}> closes nothing`);
      if (BLOCKS.has(tag)) text += "\n";
    }
  }
  if (open.length > 0) throw new Violation(400, "M_UNKNOWN", `<${open[0]}> is never closed`);
  return { text: text.replace(/\n$/, ""), effects };
}

/** What a reader sees of a message's content, and whom it notifies. */
export function readContent(content) {
  const body = content.body ?? "";
  const { text, effects } =
    content.format === "org.matrix.custom.html"
      ? readHtml(content.formatted_body)
      : { text: body, effects: body.match(LIVE) ?? [] };
  const mentions = content["m.mentions"];
  // Without m.mentions, the old push rules search the body.
  const pinged = mentions ? [...(mentions.user_ids ?? []), ...(mentions.room ? ["@room"] : [])] : body.match(/@\w+/g);
  const html = content.formatted_body ?? "";
  return {
    text,
    effects: [...effects, ...(pinged ?? [])],
    // The default push rules keep a notice from notifying.
    notification: content.msgtype === "m.notice" ? undefined : body,
    grave: /<span data-mx-color="#[\da-f]{6}">/.test(html),
    languages: [...html.matchAll(/<pre><code class="language-(\w+)">/g)].map(([, language]) => language),
  };
}
