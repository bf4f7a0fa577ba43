import type { Word } from "./words.ts";

/** Where the code that a command runs comes from. */
export type Code =
  | { from: "file"; word: Word }
  /** `hidden` is code that cannot be read in the command, because it comes through a pipe or a variable. */
  | { from: "inline" | "hidden" | "elsewhere"; what: string };

/** Each pattern is tried on one option: `--long`, or `-x` and whatever follows it in a cluster. */
interface Grammar {
  name: RegExp;
  inline: RegExp;
  /** Loads more code than the script. */
  loads?: RegExp;
  /** Takes no value, so a cluster goes on after it. */
  plain?: RegExp;
  /** Takes the rest of the word, or else the next word. */
  valued?: RegExp;
  /** Takes the rest of the word, and never the next. */
  attached?: RegExp;
  /** When it is the only argument, the interpreter prints something and exits. */
  informs?: RegExp;
  /** A word that may stand before the script. */
  verb?: RegExp;
}

const NODE: Grammar = {
  name: /^(node|nodejs|tsx|ts-node)$/,
  inline: /^(-[ep]|--(eval|print)(=|$))/,
  loads: /^(-r|--(require|import|preload|run|test|cwd|env-file[\w-]*|[\w-]*(loader|config-file|reporter|setup))(=|$))/,
  plain:
    /^--(no-[\w-]+|trace-[\w-]+|enable-source-maps|expose-gc|inspect(-brk)?|experimental-(strip|transform)-types|check)$/,
  informs: /^-v$/,
};

const GRAMMARS: Grammar[] = [
  {
    name: /^(python|pypy)[\d.]*[a-z]?$/,
    inline: /^-c/,
    loads: /^-m/,
    plain: /^-[bBdEIOPqsSuvx]/,
    valued: /^-[WX]/,
    informs: /^-VV?$/,
  },
  NODE,
  { ...NODE, name: /^bun$/, verb: /^run$/ },
  {
    name: /^deno$/,
    inline: /^(eval$|--eval)/,
    loads: /^(-c|--(preload|import-map|config)(=|$))/,
    plain: /^(-[Aq]|--(allow|deny|no)-[\w-]+$)/,
    informs: /^-[vV]$/,
    verb: /^run$/,
  },
  {
    name: /^ruby[\d.]*$/,
    inline: /^-e/,
    loads: /^-[rISCx]/,
    plain: /^-[acdlnpswvW\d]/,
    attached: /^-[iF]/,
    informs: /^-v$/,
  },
  {
    name: /^perl[\d.]*$/,
    inline: /^-[eE]/,
    loads: /^-[MmISxd]/,
    plain: /^-[aclnpstTwWX\d]/,
    attached: /^-[iFC]/,
    informs: /^-[vV]$/,
  },
  {
    name: /^php[\d.]*$/,
    inline: /^(-[rBRE]|--(run|process-(begin|code|end))(=|$))/,
    loads: /^-[cdzS]/,
    plain: /^-[fnql]/,
    informs: /^-[vim]$/,
  },
  { name: /^(lua|luajit)[\d.]*$/, inline: /^-e/, loads: /^-l/, plain: /^-[EW]/, informs: /^-v$/ },
  { name: /^osascript$/, inline: /^-e/, valued: /^-[ls]/ },
  { name: /^Rscript$/, inline: /^-e/, plain: /^--(vanilla|no-[\w-]+)$/ },
];

export const isInterpreter = (name: string): boolean => GRAMMARS.some((grammar) => grammar.name.test(name));

type Reading = "inline" | "loads" | "whole" | "takes-next" | "unknown";

function readOption(word: string, { inline, loads, plain, valued, attached }: Grammar): Reading {
  if (word.startsWith("--")) {
    if (inline.test(word)) return "inline";
    if (loads?.test(word)) return "loads";
    return plain?.test(word) || word.includes("=") ? "whole" : "unknown";
  }
  let reading: Reading = "whole";
  for (let at = 1; at < word.length; at++) {
    const option = `-${word[at]}`;
    if (inline.test(option)) return "inline";
    if (loads?.test(option)) return "loads";
    // Perl reads on after a space in a value, so such a value can hold more options.
    if (attached?.test(option)) return /\s/.test(word) ? "inline" : reading;
    if (valued?.test(option)) return at === word.length - 1 ? "takes-next" : reading;
    if (!plain?.test(option)) reading = "unknown";
  }
  return reading;
}

/** Where an interpreter's code comes from. Undefined if the program is not an interpreter, or runs no code. */
export function codeOf(name: string, args: Word[], stdinRedirected: boolean): Code | undefined {
  const grammar = GRAMMARS.find((each) => each.name.test(name));
  if (!grammar) return undefined;
  const only = args.length === 1 ? args[0]?.value : undefined;
  if (only && (/^(-h|--help|--version)$/.test(only) || grammar.informs?.test(only))) return undefined;

  // After an option that is not understood, no word is surely the script, and any may still be inline code.
  let uncertainty: string | undefined;
  for (let at = 0, word = args[0]; word; word = args[++at]) {
    const { value } = word;
    if (!word.literal && word.underHome === undefined)
      return { from: "hidden", what: "an argument that is not literal" };
    if (value === "-" || /^\/(dev|proc)\//.test(value)) break;
    if (value === "--" || grammar.verb?.test(value)) continue;
    if (!value.startsWith("-")) {
      if (grammar.inline.test(value)) return { from: "inline", what: "inline code" };
      if (uncertainty === undefined) return { from: "file", word };
      continue;
    }
    const reading = readOption(value, grammar);
    const loaded = /^(-\w|--[\w-]+)$/.test(value) ? (args[at + 1]?.value ?? "") : value;
    if (reading === "inline" || (reading === "loads" && /data:|[;\s(`]/.test(loaded))) {
      return { from: "inline", what: "inline code" };
    }
    if (reading === "loads" && name.startsWith("py")) return { from: "elsewhere", what: "a module" };
    if (reading === "takes-next" && !args[++at]?.literal)
      return { from: "hidden", what: "an argument that is not literal" };
    if (reading === "loads") uncertainty ??= `more code through ${value}`;
    if (reading === "unknown") uncertainty ??= `a script that the option ${value} makes uncertain`;
  }
  const fromInput = uncertainty === undefined || stdinRedirected || args.some(({ value }) => value === "-");
  return fromInput ? { from: "hidden", what: "code from its input" } : { from: "elsewhere", what: uncertainty ?? "" };
}

const OWN_COMMANDS = new Set(
  `add audit bin cache config dedupe doctor fetch help i import info init install licenses link list login logout ls
   outdated pack prune publish rebuild remove rm root store un uninstall unlink up update upgrade version view whoami
   why`.split(/\s+/),
);

export const isPackageRunner = (name: string): boolean => /^(npx|npm|pnpm|pnpx|yarn|bunx)$/.test(name);

/** The command that a package runner starts, or why it has no one file. Undefined if it only manages packages. */
export function packageRun(name: string, args: Word[]): Word[] | Code | undefined {
  const skipOptions = (words: Word[]): Word[] => {
    const harmless = /^(--|-[ysq]|--(yes|no|no-install|silent|quiet|offline))$/;
    const first = words.findIndex(({ value }) => !harmless.test(value));
    return first < 0 ? [] : words.slice(first);
  };
  let rest = skipOptions(args);
  const verb = rest[0]?.value ?? "";
  if (rest.length <= 1 && /^(-v|-h|--version|--help|)$/.test(verb)) return undefined;
  if (/^(npm|pnpm|yarn)$/.test(name)) {
    if (verb !== "exec" && verb !== "x") {
      const npmScript = /^(run|run-script|rum|urn|t|tst|test|start|stop|restart|exec|x|explore)$/;
      const words = verb.startsWith("-") ? rest.map(({ value }) => value) : [verb];
      const script =
        name === "npm" ? words.some((word) => npmScript.test(word)) : !words.some((word) => OWN_COMMANDS.has(word));
      return script ? { from: "elsewhere", what: "a package script" } : undefined;
    }
    rest = skipOptions(rest.slice(1));
    // npm takes options for itself until it meets `--`.
    const marked = args.slice(0, args.length - rest.length).some(({ value }) => value === "--");
    const option = name === "npm" && !marked ? rest.findIndex(({ value }) => value.startsWith("-")) : -1;
    if (option >= 0) rest = rest[option]?.value === "--" ? rest.toSpliced(option, 1) : [];
  }
  return rest[0]?.literal && !rest[0].value.startsWith("-")
    ? rest
    : { from: "hidden", what: "a command that its options hide" };
}
