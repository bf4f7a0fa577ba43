import { parseDuration } from "../../base/duration.ts";
import { type Decision, GRANT_SCOPES, type GrantScope } from "../../model/terms.ts";
import type { Override } from "../approvals/grants/override.ts";
import type { ListAction } from "../cards/list.ts";

type WithId = "deny" | "answer" | "show" | "denyall";

export type Command =
  | { name: "approve"; id: string; decision: Decision; reason?: string; grant?: GrantScope }
  /** An `/approve` that is incomplete or ambiguous. */
  | { name: "malformed" }
  | { name: "answer"; id: string; typed: string }
  /** One of these with no id, with a second command in it, or with words that it does not take. */
  | { name: "incomplete"; of: WithId | "away" | "back" }
  | ListAction
  | { name: "help" }
  | { name: "pending" }
  | { name: "whoami" }
  | { name: "away" | "back" }
  | GrantCommand;

export type GrantCommand =
  | { name: "grants" }
  | { name: "revoke"; id: string }
  | ({ name: "override" } & Override)
  /** One of these that is incomplete or ambiguous. */
  | { name: "usage"; of: "revoke" | "override" };

// A phone turns a hyphen into a long dash, and may put spaces round it.
const DASH = "[-\\u2010-\\u2015\\u2212_]";
const DECISION = `(?:allow(?:(?: *${DASH}+ *|\\s+)(?:once|always))?|once|always|deny)`;
const ANSWER = new RegExp(`^\`*([^\\s\`]{1,200})\`*\\s+\`?(${DECISION})\`?[.,:!]?(?:\\s+(.*))?$`, "is");
/** After an allow, any of these makes the answer unclear, as in a copied `allow-once | allow-always | deny`. */
const SECOND_DECISION = new RegExp(`^[|/]|^${DASH}|^(?:or\\s+)?${DECISION}\\b`, "i");
/** `session`, `allow-once session`, `grant=session` or `allow for this session`, and the same for `project`. */
const GRANT = new RegExp(
  `^(?:(${DECISION}),? ?${DASH}?)?(?:${DASH}{0,2}grant ?[=:]? ?)?(?:(?:for |in )?this )?(${GRANT_SCOPES.join("|")})$`,
  "i",
);
/** A second answer in the message. If it were read as the reason, that answer would be silently lost. */
const SECOND_ANSWER = /(?:^|\s)[/!](?:approve|deny(?:all)?|answer)\b/i;

export function parseDecision(word: string): Decision | undefined {
  if (!new RegExp(`^${DECISION}$`, "i").test(word.trim())) return undefined;
  if (/deny/i.test(word)) return "deny";
  return /always/i.test(word) ? "allow-always" : "allow-once";
}

const idOf = (typed: string): string => typed.replace(/[\u2010-\u2015\u2212]/g, "-");

/** Without the backticks that copying leaves, or the full stop that a phone adds. */
const wordsOf = (text: string): string[] => text.replaceAll("`", "").replace(/[.!]$/, "").match(/\S+/g) ?? [];

function parseAnswer(rest: string): Command {
  // A grant takes no reason, so that a remark such as "project looks wrong" never gives one.
  const [first = "", ...words] = wordsOf(rest);
  const [, along = "once", scope] = GRANT.exec(words.join(" ")) ?? [];
  const grant = GRANT_SCOPES.find((each) => each === scope?.toLowerCase());
  if (grant && parseDecision(along) === "allow-once")
    return { name: "approve", id: idOf(first), decision: "allow-once", grant };
  // Always never ends, so it is not what someone means by "always for this session".
  if (grant && parseDecision(along) === "allow-always") return { name: "malformed" };

  const [, id, word = "", reason] = ANSWER.exec(rest) ?? [];
  const decision = parseDecision(word);
  if (id === undefined || decision === undefined || SECOND_ANSWER.test(reason ?? "")) return { name: "malformed" };
  if (decision !== "deny" && reason && SECOND_DECISION.test(reason)) return { name: "malformed" };
  return { name: "approve", id: idOf(id), decision, ...(reason && { reason }) };
}

const ID_AND_REST = /^`*([^\s`]{1,200}?)`*[.,:!]?(?:\s+(.*))?$/s;

function parseWithId(name: WithId, words: string): Command {
  const [, first, rest = ""] = ID_AND_REST.exec(words) ?? [];
  if (first === undefined || SECOND_ANSWER.test(rest)) return { name: "incomplete", of: name };
  const id = idOf(first);
  if (name === "answer") return { name, id, typed: rest };
  if (name === "show") return rest ? { name: "incomplete", of: name } : { name, id };
  const reason = rest && { reason: rest };
  return name === "deny" ? { name: "approve", id, decision: "deny", ...reason } : { name, id, ...reason };
}

/** What follows the id, as OpenClaw spells it. */
const OVERRIDES: Record<"exec" | "elevated", [RegExp, Override["to"]][]> = {
  exec: [
    [/^(?:security=full ask=off|ask=off security=full)(?: |$)/, "allow-all"],
    [/^security=deny(?: |$)/, "deny-all"],
    [/^off$/, "off"],
  ],
  elevated: [
    [/^full(?: |$)/, "allow-all"],
    [/^off$/, "off"],
  ],
};

function parseOverride(command: keyof typeof OVERRIDES, rest: string): Command {
  const [id = "", ...words] = wordsOf(rest);
  const settings = words
    .join(" ")
    .toLowerCase()
    .replace(/ ?[=:] ?/g, "=");
  const [form, to] = OVERRIDES[command].find(([each]) => each.test(settings)) ?? [];
  const time = form && settings.replace(form, "").replace(/^for /, "");
  const lastsMs = time ? parseDuration(time) : undefined;
  if (!to || (time && !lastsMs)) return { name: "usage", of: "override" };
  return { name: "override", id: idOf(id), to, ...(lastsMs && { lastsMs }) };
}

const COMMAND =
  /^`*([/!]?)(approve|deny(?:all)?|answer|show|help|pending|whoami|away|back|grants|revoke|exec|elev(?:ated)?)`*(?:\s+(.*))?$/is;

/** Undefined if the text is not meant for us. After a mention of the bot, a command needs no prefix. */
export function parseCommand(text: string, mentioned = false): Command | undefined {
  const [, prefix, typed = "", rest = ""] = COMMAND.exec(text.trim()) ?? [];
  if (prefix === undefined || (prefix === "" && !mentioned)) return undefined;
  const name = typed.toLowerCase();
  if (name === "help" || name === "pending" || name === "whoami" || name === "grants") return { name };
  if (name === "away" || name === "back") {
    // After a mention, "back in five minutes" is a remark.
    return rest === "" ? { name } : prefix === "" ? undefined : { name: "incomplete", of: name };
  }
  if (name === "approve") return parseAnswer(rest);
  if (name === "deny" || name === "answer" || name === "show" || name === "denyall") return parseWithId(name, rest);
  if (name !== "revoke") return parseOverride(name === "exec" ? name : "elevated", rest);
  const [id, ...more] = wordsOf(rest);
  return id && more.length === 0 ? { name, id: id.toLowerCase() } : { name: "usage", of: name };
}
