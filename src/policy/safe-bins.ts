import type { SafeBinProfile } from "./requested.ts";
import { isInterpreter, isPackageRunner } from "./shell/interpreters.ts";
import { isShell } from "./shell/shells.ts";
import type { Word } from "./shell/words.ts";
import { isLauncher, isMultiplexer, isWrapper } from "./shell/wrappers.ts";

/**
 * Each flag is written with what it takes: `=` a value, `?` a value only after an equals sign, and `!` for one that is
 * refused. Refused flags are listed so that an abbreviation of one is not mistaken for a harmless flag.
 */
const BUILT_IN = new Map<string, { flags: string; operands?: [min: number, max: number]; needs?: RegExp }>([
  [
    "cut",
    {
      flags: `-b= -c= -d= -f= -n -s -z --bytes= --characters= --delimiter= --fields= --complement --only-delimited
        --output-delimiter= --zero-terminated`,
    },
  ],
  [
    "uniq",
    {
      flags: `-c -d -D -f= -i -s= -u -w= -z --count --repeated --all-repeated? --skip-fields= --group? --ignore-case
        --skip-chars= --unique --check-chars= --zero-terminated`,
    },
  ],
  ["head", { flags: "-c= -n= -q -v -z --bytes= --lines= --quiet --silent --verbose --zero-terminated" }],
  [
    "tail",
    {
      flags: `-c= -n= -q -v -z --bytes= --lines= --quiet --silent --verbose --zero-terminated -f! -F! -s! --follow!
        --retry! --pid! --sleep-interval! --max-unchanged-stats!`,
    },
  ],
  ["tr", { flags: "-c -C -d -s -t --complement --delete --squeeze-repeats --truncate-set1", operands: [1, 2] }],
  ["wc", { flags: "-c -m -l -L -w --bytes --chars --lines --max-line-length --words --total= --files0-from!" }],
  [
    "grep",
    {
      flags: `-e= -E -F -G -P -i -v -w -x -c -l -L -m= -o -q -s -b -H -h -n -a -z -A= -B= -C= --regexp= --extended-regexp
        --fixed-strings --basic-regexp --perl-regexp --ignore-case --no-ignore-case --invert-match --word-regexp
        --line-regexp --count --color? --colour? --files-with-matches --files-without-match --max-count= --only-matching
        --quiet --silent --no-messages --byte-offset --with-filename --no-filename --line-number --line-buffered --text
        --null --null-data --after-context= --before-context= --context= -r! -R! -d! -D! -f! --recursive!
        --dereference-recursive! --directories! --devices! --file! --exclude! --exclude-from! --exclude-dir! --include!`,
      needs: /^(-e|--regexp)$/,
    },
  ],
  [
    "sort",
    {
      flags: `-b -d -f -g -i -M -h -n -R -r -V -c -C -k= -s -t= -u -z --ignore-leading-blanks --dictionary-order
        --ignore-case --general-numeric-sort --ignore-nonprinting --month-sort --human-numeric-sort --numeric-sort
        --random-sort --reverse --sort= --version-sort --check? --key= --stable --field-separator= --unique
        --zero-terminated -o! -T! --output! --temporary-directory! --compress-program! --random-source! --files0-from!`,
    },
  ],
]);

export const hasBuiltInProfile = (name: string): boolean => BUILT_IN.has(name);

/** These can run code or other programs, so no profile can limit them to filtering standard input. */
export function neverSafe(name: string): boolean {
  const kinds = [isShell, isInterpreter, isPackageRunner, isWrapper, isLauncher, isMultiplexer];
  return /^([gmn]?awk|g?sed|(go)?jq|yq)$/.test(name) || kinds.some((is) => is(name));
}

type Takes = "" | "=" | "?" | "!";

/**
 * A user's profile for a built-in filter can only deny more flags. It cannot change how the program reads arguments.
 */
function flagsOf(name: string, profile: SafeBinProfile | undefined): Map<string, Takes> {
  const listed = BUILT_IN.get(name)?.flags.split(/\s+/) ?? profile?.allowedValueFlags?.map((flag) => `${flag}=`) ?? [];
  const denied = profile?.deniedFlags?.map((flag) => `${flag}!`) ?? [];
  return new Map(
    [...listed, ...denied].map((flag) =>
      /[=?!]$/.test(flag) ? [flag.slice(0, -1), flag.slice(-1) as Takes] : [flag, ""],
    ),
  );
}

/** The flags in one word, each with the value that the word gives it. */
function flagsIn(word: string, known: Map<string, Takes>, abbreviates: boolean): [flag: string, value?: string][] {
  if (word.startsWith("--")) {
    const [, typed = "", value] = /^([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
    const matches = abbreviates && !known.has(typed) ? [...known.keys()].filter((flag) => flag.startsWith(typed)) : [];
    return [[(matches.length === 1 && matches[0]) || typed, value]];
  }
  const flags: [string, string?][] = [];
  for (let at = 1; at < word.length; at++) {
    const flag = `-${word[at]}`;
    if (known.get(flag) === "=") return [...flags, [flag, word.slice(at + 1) || undefined]];
    flags.push([flag]);
  }
  return flags;
}

/** Why this call could do more than filter standard input. Undefined if it cannot. It never looks at the disk. */
export function safeBinFault(name: string, args: Word[], profile: SafeBinProfile | undefined): string | undefined {
  if (neverSafe(name)) return "it can run code";
  const builtIn = BUILT_IN.get(name);
  if (!builtIn && !profile) return "it has no entry in safeBinProfiles";
  const expanding = args.find((word) => !word.literal);
  if (expanding) return `${expanding.value} is not literal`;

  const known = flagsOf(name, profile);
  const words = args.map(({ value }) => value);
  const values: string[] = [];
  let needs = builtIn?.needs;
  // Outside GNU, flags end at the first operand, and whatever follows is a file.
  let at = /^(head|tail)$/.test(name) && /^-\d+$/.test(words[0] ?? "") ? 1 : 0;
  while (/^-./s.test(words[at] ?? "")) {
    const word = words[at++] ?? "";
    if (word === "--") break;
    for (const [flag, attached] of flagsIn(word, known, builtIn !== undefined)) {
      const takes = known.get(flag);
      if (takes === "!") return `${flag} is refused`;
      if (takes === undefined || (takes === "" && attached !== undefined))
        return `${flag} is not a known harmless flag`;
      const value = attached ?? (takes === "=" ? words[at++] : "");
      if (value === undefined) return `${flag} lacks its value`;
      values.push(value);
      if (needs?.test(flag)) needs = undefined;
    }
  }
  if (needs) return "its pattern must be given with -e";

  const operands = words.slice(at);
  const least = profile?.minPositional ?? 0;
  const [min, max] = builtIn ? (builtIn.operands ?? [0, 0]) : [least, profile?.maxPositional ?? least];
  const onlyInput = max === 0 && operands.join() === "-";
  if (operands.length > max && !onlyInput) return `${operands[max]} could name a file`;
  if (operands.length < min) return "it lacks an operand";
  // If a flag were accepted as one of a profile's operands, nothing would check it.
  const suspect = operands.find((operand) => operand.includes("/") || (!builtIn && /^-./s.test(operand)));
  const pathLike = suspect ?? values.find((value) => /^(\/|~|\.\.?\/)/.test(value));
  return pathLike === undefined ? undefined : `${pathLike} looks like a path or a flag`;
}
