import {
  type Block,
  type CardFacts,
  CHOICE_REACTIONS,
  type Message,
  plainText,
  REACTIONS,
} from "../../src/channel/index.ts";

export type Content = Record<string, unknown>;

/**
 * An event may take 65,536 bytes. Ids, hashes, signatures and the cipher's framing take up to 5,000 of them,
 * and encryption turns every three bytes of content into four. Any room may turn encrypted before a card closes.
 */
const MAX_CONTENT_BYTES = 45_000;

const GRAVE_COLOUR = "#d51928";

const STYLES = { "allow-once": "success", "allow-always": "primary", deny: "danger" } as const;

type Headline = NonNullable<Message["headline"]>;

/** A block, or the line for one choice. */
type Part = Block | { type: "choice"; emoji: string; text: string };

export function fits(message: Message): boolean {
  if ((message.choices?.length ?? 0) > CHOICE_REACTIONS.length) return false;
  return Buffer.byteLength(JSON.stringify(editContent(message, ""))) <= MAX_CONTENT_BYTES;
}

/** The reactions that a message offers, in the order of its legend. */
export function emojisOf({ actions, choices = [] }: Message): string[] {
  return [...actions.map((action) => REACTIONS[action.decision]), ...CHOICE_REACTIONS.slice(0, choices.length)];
}

export function postContent(message: Message, threadId?: string, replyTo?: string): Content {
  return { ...messageContent(message), ...placement(threadId, replyTo) };
}

/** The part of a new message's content that puts it in a thread, or makes it a reply. */
export function placement(threadId?: string, replyTo?: string): Content {
  if (!threadId) return replyTo ? { "m.relates_to": { "m.in_reply_to": { event_id: replyTo } } } : {};
  return {
    "m.relates_to": {
      rel_type: "m.thread",
      event_id: threadId,
      is_falling_back: !replyTo,
      "m.in_reply_to": { event_id: replyTo ?? threadId },
    },
  };
}

export function editContent(message: Message, eventId: string): Content {
  const content = messageContent(message);
  return {
    msgtype: content.msgtype,
    // Only clients without support for edits show this. Repeating the whole text would halve a card's size limit.
    body: `* ${headingOf(message) ?? "Updated"}`,
    "m.mentions": {},
    "m.new_content": content,
    "m.relates_to": { rel_type: "m.replace", event_id: eventId },
  };
}

function messageContent(message: Message): Content {
  const { headline } = message;
  const parts = withLegend(message);
  const lines = parts.map((part) =>
    part.type === "choice" ? `${part.emoji} ${part.text}` : plainText({ blocks: [part] }),
  );
  const markup = parts.map((part, index) => html(part, parts[index - 1], parts[index + 1]));
  return {
    // Bots ignore notices, so a body that starts with code is one: another bot might take the code for a command.
    // Other messages are text, because a notice triggers no notification.
    msgtype: !headline && parts[0]?.type === "code" ? "m.notice" : "m.text",
    body: (headline ? [headlineText(headline), ...lines] : lines).join("\n"),
    format: "org.matrix.custom.html",
    formatted_body: (headline ? [headlineHtml(headline), ...markup] : markup).join(""),
    "m.mentions": {},
    ...(message.card && { "com.openclaw.approval": approvalState(message, message.card) }),
  };
}

/** The body starts with this, so a first character that another bot might take for a command's prefix is not first. */
function headlineText({ text }: Headline): string {
  return /^[\p{L}\p{N}]/u.test(text) ? text : `• ${text}`;
}

function headlineHtml({ text, grave }: Headline): string {
  const escaped = escapeHtml(text);
  return `<h4><code>${grave ? `<span data-mx-color="${GRAVE_COLOUR}">${escaped}</span>` : escaped}</code></h4>`;
}

function headingOf(message: Message): string | undefined {
  return message.blocks.find((block) => block.type === "heading")?.text;
}

/** Adds lines that say what each reaction means. They go last, or before a closing text and the command that it introduces. */
function withLegend({ blocks, actions, choices = [] }: Message): readonly Part[] {
  const numbered = choices.map(
    ({ label }, index): Part => ({ type: "choice", emoji: CHOICE_REACTIONS[index] ?? "", text: label }),
  );
  if (actions.length === 0) return [...blocks, ...numbered];
  const decisions = actions.map((action) => `${REACTIONS[action.decision]} ${action.label}`);
  const endsInCommand = blocks.at(-2)?.type === "text" && blocks.at(-1)?.type === "code";
  const at = blocks.length - (endsInCommand ? 2 : 0);
  return [
    ...blocks.slice(0, at),
    { type: "text", text: `React: ${decisions.join(" · ")}` },
    ...numbered,
    ...blocks.slice(at),
  ];
}

/** Text from a request goes inside `<code>`, where clients make no link, mention or preview. */
function html(block: Part, before?: Part, after?: Part): string {
  const text = escapeHtml(block.text);
  switch (block.type) {
    case "heading":
      return `<h4>${text}</h4>`;
    case "text":
      return `<p>${text.replaceAll("\n", "<br>")}</p>`;
    case "code":
      return `<pre><code${block.language ? ` class="language-${block.language}"` : ""}>${text}</code></pre>`;
    case "field":
    case "choice": {
      const label = block.type === "field" ? `<strong>${escapeHtml(block.label)}:</strong>` : block.emoji;
      const line = `${label} <code>${text}</code>`;
      // Neighbours of one type share a paragraph, to keep the card short.
      return `${before?.type === block.type ? "<br>" : "<p>"}${line}${after?.type === block.type ? "" : "</p>"}`;
    }
  }
}

function escapeHtml(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** The structured state that OpenClaw-aware clients read, under OpenClaw's field names. */
function approvalState(message: Message, card: CardFacts): Content {
  const state = card.status === "pending" || card.status === "expired" ? card.status : "resolved";
  // A long command is posted in separate messages, and is then not on the card.
  const subject = message.blocks.find((block) => block.type !== "heading");
  return {
    version: 1,
    type: "approval.request",
    id: card.id,
    kind: card.kind,
    state,
    phase: state,
    title: headingOf(message) ?? message.headline?.text,
    expiresAtMs: card.expiresAt,
    metadata: message.blocks.flatMap((block) =>
      block.type === "field" ? [{ label: block.label, value: block.text }] : [],
    ),
    allowedDecisions: message.actions.map((action) => action.decision),
    actions: message.actions.map(({ decision, label }) => ({
      decision,
      label,
      style: STYLES[decision],
      command: `/approve ${card.shortId} ${decision}`,
    })),
    ...(card.kind === "exec" && subject?.type === "code" && { commandText: subject.text }),
    ...(card.decision && { decision: card.decision }),
  };
}
