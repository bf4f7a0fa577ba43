export const MASK = "‹secret›";

// Each pattern keeps its first group and masks the rest. What is masked holds no space, quote, `$`, `;`, `|`, `&`,
// bracket, glob or backslash, so the shape of the command stays in sight.
const SECRETS = [
  // The password in a URL, up to the first character that a shell would act on. It never covers a port or a host,
  // as it would in `host:443#@decoy` or `user:password@host#@decoy`.
  /(:\/\/[\w.%+-]{0,128}:)(?!\d*[#?\\])(?:[\p{L}\p{N}_.~%+=,:^!#-]|@(?=[\w!%+=^~-]{0,256}@)){1,256}(?=[^\s/]{0,256}@)/gu,
  // A header's value inside quotes, where it cannot be a word of its own.
  /((?<!\w\w|["'])["'](?:(?:proxy-)?authorization: *(?:bearer|basic|token) +|x-(?:api-key|auth-token): *))\w[\w.~+/=-]*(?=["'])/gi,
  // Outside quotes, only what looks random.
  /(\bbearer +)(?=[a-z]{0,64}[\w.-]{0,64}?\d)\w[\w.~+=-]{15,}/gi,
  /(\b(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|sk-|[rs]k_(?:live|test)_|npm_|syt_|AIza))[\w-]{16,}/g,
  /(\b(?:AKIA|ASIA))[A-Z\d]{16}\b/g,
  /((?<!\d)\d{6,12}:)AA[\w-]{30,}/g,
  /((?<![\w-])eyJ)[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}/g,
];

/**
 * Matches `PASSWORD=…` and the like, except inside a path. The value ends before a `..` or an `@host`, because those
 * show the approver what the command reaches.
 */
const ASSIGNMENT =
  /(?<![\w/-])([\w-]{0,40}(?:password|passwd|secret|token|api[_-]?key|access_key))=["']?(\w(?:(?!\.\.|@[\w-]+[.:])[\w.~+/=%@:-])*)/gi;

const captured = (text: string, pattern: RegExp): Set<string | undefined> =>
  new Set(Array.from(text.matchAll(pattern), ([, name]) => name));

/**
 * Returns a function that masks likely secrets in any part of this request. An assigned value stays visible if it is a
 * function call or its name is used elsewhere in the request, because it could then be code.
 */
export function maskWithin(request: string): (text: string) => string {
  const variables = captured(request, /\$\{?[!#]?(\w+)/g);
  const words = captured(request, /(?<![\w-])([\w-]+)(?![\w=-])/g);
  const hide = (all: string, name: string, value: string, at: number, text: string): string => {
    const isParameter = name.startsWith("-") || /[?&]/.test(text.charAt(at - 1));
    const isUsed = variables.has(name) || (!isParameter && words.has(name));
    return isUsed || text.charAt(at + all.length) === "(" ? all : all.slice(0, -value.length) + MASK;
  };
  return (text) =>
    SECRETS.reduce((rest, pattern) => rest.replace(pattern, `$1${MASK}`), text).replace(ASSIGNMENT, hide);
}

/** Masks text that no approval is based on, such as a reason, a log line or an audit row. */
export const mask = maskWithin("");
