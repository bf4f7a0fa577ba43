export const MASK = "‹secret›";

// Each pattern keeps its first group and masks the rest. What is masked holds no space, quote, `$`, `;`, `|`, `&`,
// bracket, glob or backslash, so the shape of the command stays in sight.
const SECRETS = [
  // The password in a URL, up to the first character that a shell would act on.
  /(:\/\/[\w.%+-]{0,128}:)[\p{L}\p{N}_.~%+=,:^!#@-]{1,256}(?=[^\s/]{0,256}@)/gu,
  // A header's value inside quotes, where it cannot be a word of its own.
  /((?<!\w\w|["'])["'](?:(?:proxy-)?authorization: *(?:bearer|basic|token) +|x-(?:api-key|auth-token): *))\w[\w.~+/=-]*(?=["'])/gi,
  // Outside quotes, only what looks random.
  /(\bbearer +)(?=[a-z]{0,64}[\w.-]{0,64}?\d)\w[\w.~+=-]{15,}/gi,
  /(\b(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|sk-|[rs]k_(?:live|test)_|npm_|syt_|AIza))[\w-]{16,}/g,
  /(\b(?:AKIA|ASIA))[A-Z\d]{16}\b/g,
  /((?<!\d)\d{6,12}:)AA[\w-]{30,}/g,
  /((?<![\w-])eyJ)[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}/g,
];

const ASSIGNMENT =
  /((?<![\w-])([\w-]{0,40}(?:password|passwd|secret|token|api[_-]?key|access_key))=["']?)\w[\w.~+/=%@:-]*/gi;

/** Hides likely secrets in text that is bound for a chat, a log or the audit trail. */
export function mask(text: string): string {
  const masked = SECRETS.reduce((rest, pattern) => rest.replace(pattern, `$1${MASK}`), text);
  // A variable that the same text goes on to use could be a command, so its value stays in sight.
  const used = new Set(Array.from(masked.matchAll(/\$\{?[!#]?(\w+)/g), ([, name]) => name));
  return masked.replace(ASSIGNMENT, (whole, kept: string, name: string) => (used.has(name) ? whole : kept + MASK));
}
