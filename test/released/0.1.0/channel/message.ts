export type Decision = "allow-once" | "allow-always" | "deny";
export type Kind = "exec" | "plugin";
export type Status = "pending" | "allowed" | "denied" | "expired" | "withdrawn" | "undeliverable";

/**
 * Every string in a block is plain text, so an adapter escapes them all. `heading` and `text` hold only
 * Countersign's own words. `field` and `code` hold other people's: show them verbatim, in a form where no
 * mention, link or chat command takes effect.
 */
export type Block =
  | { type: "heading"; text: string }
  | { type: "text"; text: string }
  /** One line. With `at` (epoch ms) it is a time, which a platform may show in the reader's zone instead. */
  | { type: "field"; label: string; text: string; at?: number }
  | { type: "code"; text: string };

/** A control on an open card. `token` is at most 16 ASCII characters, and comes back in a `button` event. */
export interface Action {
  decision: Decision;
  label: string;
  token: string;
}

/** What a card is about, for platforms that carry structured state beside the text. */
export interface CardFacts {
  id: string;
  shortId: string;
  kind: Kind;
  status: Status;
  decision: Decision | null;
  expiresAt: number;
}

/** A card, one part of a long request, a notice or a reply, in no platform's markup. */
export interface Message {
  blocks: readonly Block[];
  /** Empty on everything but an open card. */
  actions: readonly Action[];
  /** Set on cards only. */
  card?: CardFacts;
}

/** An answer to something that a person did. */
export interface Reply extends Message {
  /** Their answer counted, and the card is about to show it. After a button, an adapter may leave it at that. */
  accepted: boolean;
}

/** The message with no markup at all: for toasts, notification previews and terminals. */
export function plainText(message: Pick<Message, "blocks">): string {
  return message.blocks
    .map((block) => (block.type === "field" ? `${block.label}: ${block.text}` : block.text))
    .join("\n");
}

/** The reaction that stands for each decision, on platforms that have no buttons. */
export const REACTIONS: Readonly<Record<Decision, string>> = { "allow-once": "✅", "allow-always": "♾️", deny: "❌" };
