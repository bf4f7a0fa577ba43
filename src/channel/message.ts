import type { Decision, Kind, Status } from "./terms.ts";

/**
 * Every string in a block is plain text, so an adapter escapes them all. `heading` and `text` hold only
 * Countersign's own words. `field` and `code` hold untrusted text: show them verbatim, in a form where no
 * mention, link or chat command takes effect.
 */
export type Block =
  | { type: "heading"; text: string }
  /** With `url`, the text ends with that address of ours, which may be made a link. */
  | { type: "text"; text: string; url?: string }
  /** One line. With `at` (epoch ms) it is a time, which a platform may show in the reader's zone instead. */
  | { type: "field"; label: string; text: string; at?: number }
  /** `language` is a hint for colouring. Tabs stay tabs or, if the platform cannot carry them, show as `⇥`. */
  | { type: "code"; text: string; language?: "diff" };

/** A button on an open card. `token` is at most 16 ASCII characters, and comes back in a `button` event. */
export interface Action {
  decision: Decision;
  label: string;
  token: string;
}

/**
 * A further button, which is not one of the three decisions. Only an adapter that declares `capabilities.choices` gets
 * any. `token` is as in `Action`.
 */
export interface Choice {
  /** One line of plain text, which may be untrusted. It is at most `capabilities.choices.labelLength` long. */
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
  /**
   * One line of untrusted text, shown before the blocks and in the notification. `grave` asks for a warning colour.
   * Only an adapter that declares `capabilities.headline` gets one.
   */
  headline?: { text: string; grave: boolean };
  blocks: readonly Block[];
  /** Empty on everything but an open card. */
  actions: readonly Action[];
  /** Shown after the actions, in this order. */
  choices?: readonly Choice[];
  /** Set on cards only. */
  card?: CardFacts;
}

/** Text that is too long for messages. `name` is of ASCII letters, digits and dashes, and ends in `.txt` or `.diff`. */
export interface TextFile {
  name: string;
  text: string;
}

/** Countersign's reply to a press or a command. */
export interface Reply extends Message {
  /** The answer was accepted, and the card is about to show it. After a press, an adapter may skip such a reply. */
  accepted: boolean;
}

/** The message with no markup at all: for toasts, notification previews and terminals. */
export function plainText(message: Pick<Message, "headline" | "blocks">): string {
  const lines = message.blocks.map((block) => (block.type === "field" ? `${block.label}: ${block.text}` : block.text));
  return [...(message.headline ? [message.headline.text] : []), ...lines].join("\n");
}

/** The reaction that stands for each decision, on platforms that have no buttons. */
export const REACTIONS: Readonly<Record<Decision, string>> = { "allow-once": "✅", "allow-always": "♾️", deny: "❌" };

/** The reactions that stand for a message's first ten choices, on platforms that have no buttons. */
export const CHOICE_REACTIONS: readonly string[] = ["1️⃣", "2️⃣", "3️⃣", "4️⃣", "5️⃣", "6️⃣", "7️⃣", "8️⃣", "9️⃣", "🔟"];
