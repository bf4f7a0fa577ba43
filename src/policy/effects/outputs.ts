// What is known of some commands' output, so that `$(…)`, `xargs` and `read` need not give just any text.

import { basename, dirname } from "node:path";
import type { Applied } from "./apply-row.ts";
import type { Call } from "./call.ts";
import { ANY, FOUND, isKnown, NAME, NUMBER, type Value } from "./values.ts";

const ID_FIELDS =
  /^((number|id|databaseId|owner|name|nameWithOwner|author|url|defaultBranchRef|(head|base)Ref(Name|Oid))(,|$))+$/;

/** Paths that a search from these roots prints. ANY if one might start with a dash, or if the roots are several. */
export function foundUnder(call: Call, roots: Value[]): string {
  const { places } = call.reader;
  const [root, ...others] = roots.map(({ text }) => text);
  if (root !== undefined && others.length === 0) return `${root}/${FOUND}`;
  const inProject = roots.every(({ text }) =>
    call.locate(text).every((path) => path && places.zoneOf(path) === "project"),
  );
  const hasFlag = call
    .locate(".")
    .some((path) => !path || places.disk.namesIn(path).some((name) => name.startsWith("-")));
  return inProject && !hasFlag ? FOUND : ANY;
}

export function outputOf(call: Call, program: string, { given, operands }: Applied): string | undefined {
  const { places } = call.reader;
  const texts = operands.map(({ text }) => text);
  const [first = ""] = texts;
  const flags = given.map(({ name }) => name);
  const has = (pattern: RegExp): boolean => flags.some((flag) => pattern.test(flag));
  const only = (pattern: RegExp): boolean => flags.every((flag) => pattern.test(flag));
  const flagValue = (pattern: RegExp): string => given.find(({ name }) => pattern.test(name))?.values[0]?.text ?? "";
  // A filter may drop lines of known text, so only what holds for every line passes it.
  const lines = call.input !== undefined && !isKnown(call.input) && !/\s/.test(call.input) ? call.input : undefined;

  switch (program === "git" || program === "gh" ? call.part.name : program) {
    case "echo":
      return flags.length === 0 && !texts.some((text) => text.includes("\\")) ? texts.join(" ") : undefined;
    case "cat":
      return flags.length + texts.length === 0 ? call.input : undefined;
    case "pwd":
      return call.part.cwd;
    case "basename":
    case "dirname":
      if (flags.length > 0 || texts.length !== 1 || !isKnown(first)) return undefined;
      return program === "basename" ? basename(first) : dirname(first);
    case "mktemp":
      return texts.length === 0 && only(/^-[dq]$/) && !call.scope.variables.has("TMPDIR")
        ? `${places.tmpdir || "/tmp"}/tmp.${NAME}`
        : undefined;
    case "date":
      return first === "+%s" ? NUMBER : /^\+(%[YmdHMSFTsN]|\w)(%[YmdHMSFTsN]|[\w:-])*$/.test(first) ? NAME : undefined;
    case "nproc":
      return NUMBER;
    case "seq":
      return flags.length === 0 && texts.every((text) => /^\d+$/.test(text)) ? NUMBER : undefined;
    case "wc":
      return texts.length === 0 && flags.length === 1 ? NUMBER : undefined;
    case "whoami":
    case "uuidgen":
    case "git merge-base":
      return NAME;
    case "git rev-parse":
      if (flags.join() === "--show-toplevel")
        return call.locate(".").every((path) => path && places.zoneOf(path) === "project") ? places.project : undefined;
      return only(/^--(short|abbrev-ref|verify)$/) && /^(\w[\w/~^-]*|@\{u\})$/.test(texts.join(" ")) ? NAME : undefined;
    case "git describe":
      return only(/^--(tags|abbrev|always|long|exact-match)$/) ? NAME : undefined;
    case "git log":
    case "git rev-list": {
      const onlyIds = call.part.name === "git rev-list" || /^(t?format:)?%[hH]$/.test(flagValue(/^--(format|pretty)$/));
      const formats = flags.filter((flag) => /^--(format|pretty)$/.test(flag)).length;
      const chooses = only(
        /^(-\d+|-n|--(format|pretty|all|max-count|max-parents|reverse|grep|(no-)?merges|first-parent)?)$/,
      );
      return onlyIds && chooses && formats === (call.part.name === "git log" ? 1 : 0) ? NAME : undefined;
    }
    case "git branch":
      return flags.join() === "--show-current" ? NAME : undefined;
    case "gh pr view":
    case "gh pr list":
    case "gh repo view":
    case "gh run list":
      return ID_FIELDS.test(flagValue(/^--json$/)) &&
        /^("?(\\\()?\.[\w.[\]]+\)?\/?"?( ?\+ ?"\/" ?\+ ?)?){1,3}$/.test(flagValue(/^(-q|--jq)$/).slice(0, 60))
        ? NAME
        : undefined;
    case "git ls-files":
      return only(/^(-[zmoc]|--(others|modified|cached|exclude-standard)?)$/) ? foundUnder(call, []) : undefined;
    case "git diff":
      return has(/^--name-only$/) ? foundUnder(call, []) : undefined;
    case "ls":
      return only(/^-[1trS]$/) ? foundUnder(call, operands.length > 0 ? [...operands, ...operands] : []) : undefined;
    case "grep":
    case "rg":
      if (has(/^(-l|--files(-with-matches)?)$/)) return foundUnder(call, operands.slice(has(/^(-e|--files)$/) ? 0 : 1));
      if (texts.length <= 2 && isKnown(texts[1] ?? "") && program === "grep" && has(/^-c$/) && only(/^-[cviEF]$/))
        return NUMBER;
      return texts.length === 1 && only(/^-[viEFw]$/) ? lines : undefined;
    case "head":
    case "tail":
    case "sort":
    case "uniq":
      return texts.length === 0 && only(/^-(\d+|[nru])$/) ? lines : undefined;
    default:
      return undefined;
  }
}
