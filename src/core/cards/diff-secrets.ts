import { MASK, mask } from "../../base/mask.ts";

// Files hold secrets in forms that commands do not. As in a command, what is masked is one word with no syntax in it.

const NAME = String.raw`(?<![\w/-])([\w-]{0,40}(?:password|passwd|secret|token|(?:api|access|secret|private)[_-]?key))`;
const IS = `["']? {0,16}(?::=|=>|[:=]) {0,16}`;
const QUOTED = String.raw`(?<=["'])\w(?:(?!\.\.)[\w+/=.~@!#%^*-]){5,255}(?=["'])`;
/** With no digit, it is more likely a type or a variable. */
const BARE = String.raw`(?<!["'])(?=[\w+/=-]{0,64}\d)\w[\w+/=!#%^-]{7,255}(?=\r?$)`;
/** `password: "…"`, `"token": "…"`, `API_KEY = '…'` and the like. */
const SETTING = new RegExp(`${NAME}${IS}["']?(${QUOTED}|${BARE})`, "gi");
/** A word that is not being given a value. */
const USE = /(?<![\w-])[\w-]+(?![\w-]|["']? {0,16}(?::|=(?!=)))/g;

const KEY_EDGE = /-----(BEGIN|END) [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----/;
const KEY_LINE = /(?<=^\s{0,32}|["'`]|\\n)[A-Za-z\d+/]{32,76}={0,2}(?=\r?$|["'`]|\\n)/g;

/** A path padded to the length of a key's line is not. */
const looksRandom = (text: string): boolean =>
  [/[a-z]/, /[A-Z]/, /\d/].every((kind) => kind.test(text)) && !text.includes("///");

/** A path, a host or a version, as in `"jsonwebtoken": "someone/fork"`. */
const mayBeAPlace = (value: string): boolean => /[./]/.test(value) && !(value.length >= 32 && looksRandom(value));

/**
 * Masks likely secrets in a diff's hunks, and keeps every line and its sign. Added lines are what an approver allows,
 * so on a card they go through `hide`, and a setting stays visible in them if the diff uses it or it may name a place.
 */
export function maskDiff(diff: string, hide?: (text: string) => string): string {
  let used: Set<string> | undefined;
  const isUsed = (name: string): boolean => {
    used ??= new Set(diff.replace(/^-/gm, " ").match(USE));
    return used.has(name);
  };
  // A hunk may begin inside a key.
  let isInKey = KEY_EDGE.exec(diff)?.[1] === "END";
  return diff.replace(/([ +-]?)([^\n]+)/g, (_, sign: string, line: string) => {
    const careful = sign === " " || sign === "-" ? undefined : hide;
    const edge = KEY_EDGE.exec(line)?.[1];
    const holdsKey = isInKey || edge === "BEGIN";
    if (edge) isInKey = !line.includes("-----END");
    const rest = holdsKey ? line.replace(KEY_LINE, (text) => (looksRandom(text) ? MASK : text)) : line;
    const hideSetting = (all: string, name: string, value: string): string =>
      careful && (isUsed(name) || mayBeAPlace(value)) ? all : all.slice(0, -value.length) + MASK;
    return sign + (careful ?? mask)(rest).replace(SETTING, hideSetting);
  });
}
