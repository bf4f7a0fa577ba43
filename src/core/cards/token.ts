import type { Decision } from "../../model/terms.ts";

const LETTERS: Readonly<Record<Decision, string>> = { "allow-once": "o", "allow-always": "a", deny: "d" };

/** What a button carries. It grants nothing: whoever presses it is checked like anyone else. */
export function encodeToken(shortId: string, decision: Decision): string {
  return `cs:${shortId}:${LETTERS[decision]}`;
}

export function decodeToken(token: string): { shortId: string; decision: Decision } | undefined {
  const [, shortId, letter] = /^cs:(\w{8}):(\w)$/.exec(token) ?? [];
  const decision = (Object.keys(LETTERS) as Decision[]).find((each) => LETTERS[each] === letter);
  return shortId && decision ? { shortId, decision } : undefined;
}
