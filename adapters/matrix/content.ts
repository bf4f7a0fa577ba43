import { type Block, type CardFacts, type Message, plainText, REACTIONS } from "../../src/channel/index.ts";

export type Content = Record<string, unknown>;

/**
 * An event may take 65,536 bytes. Ids, hashes, signatures and the cipher's framing take up to 5,000 of them,
 * and encryption turns every three bytes of content into four. Any room may turn encrypted before a card closes.
 */
const MAX_CONTENT_BYTES = 45_000;

const STYLES = { "allow-once": "success", "allow-always": "primary", deny: "danger" } as const;

export function fits(message: Message): boolean {
  return Buffer.byteLength(JSON.stringify(editContent(message, ""))) <= MAX_CONTENT_BYTES;
}

export function postContent(message: Message, threadId?: string, replyTo?: string): Content {
  const content = messageContent(message);
  if (threadId) {
    content["m.relates_to"] = {
      rel_type: "m.thread",
      event_id: threadId,
      is_falling_back: !replyTo,
      "m.in_reply_to": { event_id: replyTo ?? threadId },
    };
  } else if (replyTo) {
    content["m.relates_to"] = { "m.in_reply_to": { event_id: replyTo } };
  }
  return content;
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
  const blocks = withLegend(message);
  return {
    // Bots ignore notices, so a body that starts with code is one: another bot might take the code for a command.
    // Other messages are text, because a notice triggers no notification.
    msgtype: blocks[0]?.type === "code" ? "m.notice" : "m.text",
    body: plainText({ blocks }),
    format: "org.matrix.custom.html",
    formatted_body: blocks.map((block, index) => html(block, blocks[index - 1], blocks[index + 1])).join(""),
    "m.mentions": {},
    ...(message.card && { "com.openclaw.approval": approvalState(message, message.card) }),
  };
}

function headingOf(message: Message): string | undefined {
  return message.blocks.find((block) => block.type === "heading")?.text;
}

/** Adds a line that says what each reaction means, before the card's closing line on how to type an answer. */
function withLegend({ blocks, actions }: Message): readonly Block[] {
  if (actions.length === 0) return blocks;
  const choices = actions.map((action) => `${REACTIONS[action.decision]} ${action.label}`);
  const fallback = blocks.findLastIndex((block) => block.type === "text");
  return blocks.toSpliced(fallback < 0 ? blocks.length : fallback, 0, {
    type: "text",
    text: `React: ${choices.join(" · ")}`,
  });
}

/** Text from a request goes inside `<code>`, where clients make no link, mention or preview. */
function html(block: Block, before?: Block, after?: Block): string {
  const text = escapeHtml(block.text);
  switch (block.type) {
    case "heading":
      return `<h4>${text}</h4>`;
    case "text":
      return `<p>${text.replaceAll("\n", "<br>")}</p>`;
    case "code":
      return `<pre><code>${text}</code></pre>`;
    case "field": {
      // Neighbouring fields share a paragraph, to keep the card short.
      const line = `<strong>${escapeHtml(block.label)}:</strong> <code>${text}</code>`;
      return `${before?.type === "field" ? "<br>" : "<p>"}${line}${after?.type === "field" ? "" : "</p>"}`;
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
  const subject = message.blocks[1];
  return {
    version: 1,
    type: "approval.request",
    id: card.id,
    kind: card.kind,
    state,
    phase: state,
    title: headingOf(message),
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
