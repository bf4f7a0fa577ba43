import type { Decision } from "../../model/terms.ts";

export type Command =
  | { name: "approve"; id: string; decision: Decision; reason?: string }
  /** An `/approve` that is incomplete or ambiguous. */
  | { name: "malformed" }
  | { name: "pending" }
  | { name: "whoami" };

// A phone turns a hyphen into a long dash, and may put spaces round it.
const DASH = "[-\\u2010-\\u2015\\u2212_]";
const DECISION = `(?:allow(?:(?: *${DASH}+ *|\\s+)(?:once|always))?|once|always|deny)`;
const ANSWER = new RegExp(`^\`*([^\\s\`]{1,200})\`*\\s+\`?(${DECISION})\`?[.,:!]?(?:\\s+(.*))?$`, "is");
/** After an allow, any of these makes the answer unclear, as in a copied `allow-once | allow-always | deny`. */
const SECOND_DECISION = new RegExp(`^[|/]|^${DASH}|^(?:or\\s+)?${DECISION}\\b`, "i");
/** A second `/approve` in the message. If it were read as the reason, that answer would be silently lost. */
const SECOND_ANSWER = /(?:^|\s)[/!]approve\b/i;

export function parseDecision(word: string): Decision | undefined {
  if (!new RegExp(`^${DECISION}$`, "i").test(word.trim())) return undefined;
  if (/deny/i.test(word)) return "deny";
  return /always/i.test(word) ? "allow-always" : "allow-once";
}

/** Undefined if the text is not meant for us. After a mention of the bot, a command needs no prefix. */
export function parseCommand(text: string, mentioned = false): Command | undefined {
  const [, prefix, name = "", rest = ""] =
    /^`*([/!]?)(approve|pending|whoami)`*(?:\s+(.*))?$/is.exec(text.trim()) ?? [];
  if (prefix === undefined || (prefix === "" && !mentioned)) return undefined;
  if (name.toLowerCase() === "pending") return { name: "pending" };
  if (name.toLowerCase() === "whoami") return { name: "whoami" };

  const [, id, word = "", reason] = ANSWER.exec(rest) ?? [];
  const decision = parseDecision(word);
  if (id === undefined || decision === undefined || SECOND_ANSWER.test(reason ?? "")) return { name: "malformed" };
  if (decision !== "deny" && reason && SECOND_DECISION.test(reason)) return { name: "malformed" };
  return { name: "approve", id: id.replace(/[\u2010-\u2015\u2212]/g, "-"), decision, ...(reason && { reason }) };
}
