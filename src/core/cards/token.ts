import { DECISIONS, type Decision } from "../../model/terms.ts";

const LETTERS: Readonly<Record<Decision, string>> = { "allow-once": "o", "allow-always": "a", deny: "d" };

/** A decision, or a place in the card's list of choices. */
export type Button = { decision: Decision } | { choice: number };

/** What a button carries. It permits nothing: whoever presses it is checked like anyone else. */
export function encodeToken(shortId: string, button: Button): string {
  return `cs:${shortId}:${"choice" in button ? button.choice : LETTERS[button.decision]}`;
}

export function decodeToken(token: string): ({ id: string } & Button) | undefined {
  const [, id, letter, digits] = /^cs:(\w{8}):(?:([a-z])|(\d{1,3}))$/.exec(token) ?? [];
  if (id && digits) return { id, choice: Number(digits) };
  const decision = DECISIONS.find((each) => LETTERS[each] === letter);
  return id && decision ? { id, decision } : undefined;
}
