import { type Stats, statSync } from "node:fs";
import { basename } from "node:path";
import type { Finding } from "../../base/finding.ts";
import { expandHome } from "../../base/paths.ts";
import { isExactCall } from "../../policy/allowlist.ts";
import type { Entry, StoredApprovals } from "../../policy/approvals-file.ts";
import { commandsIn, withoutToolName } from "../../policy/command-pattern.ts";
import { KNOB_SHAPES } from "../../policy/knob-shapes.ts";
import { DEFAULT_AGENT, type Knobs, LISTS, type ListName } from "../../policy/knobs.ts";
import { isMcpName } from "../../policy/lists.ts";
import { DIALECTS } from "../dialects/index.ts";

// Finds what is valid in an approvals file but has no effect. Each message ends with the form that works.

const KNOBS = Object.keys(KNOB_SHAPES) as (keyof Knobs)[];
/** `socket` is OpenClaw's own field. Nobody expects it to change a verdict, so it gets no warning. */
const FILE_FIELDS = ["version", "defaults", "agents", "socket"];
const AGENT_FIELDS = [...KNOBS, ...LISTS];
const ENTRY_FIELDS: (keyof Entry)[] = [
  "pattern",
  "kind",
  "argPattern",
  "id",
  "source",
  "commandText",
  "lastUsedAt",
  "lastUsedCommand",
  "lastResolvedPath",
];
const RESTRICTION_FIELDS: (keyof Entry)[] = ["pattern", "reason", "id"];
const USUAL_AGENTS = [DEFAULT_AGENT, "default", ...DIALECTS.map(({ name }) => name)];

export function statOf(path: string): Stats | undefined {
  try {
    return statSync(expandHome(path));
  } catch {
    return undefined;
  }
}

/** How a message writes the entry that it suggests. */
type EntryFormat = (entry: Entry) => string;

/** The entry for a command line in which `*` stands for any text. */
function entryFor(command: string): Entry {
  const [pattern = "", ...words] = command.split(/\s+/);
  return ["", "*"].includes(words.join(" ")) ? { pattern } : { pattern: command, kind: "command" };
}

/** A plain word in lower case means the program, though an agent may have a tool called `grep` too. */
export function isToolName(pattern: string): boolean {
  if (/\s|^[a-z]+$/.test(pattern)) return false;
  return isMcpName(pattern) || DIALECTS.some(({ tools }) => Object.hasOwn(tools, pattern));
}

/**
 * A path may contain spaces, so the text after a space counts as arguments only if it clearly is not part of the path.
 */
export function hasArguments(pattern: string): boolean {
  const [program = "", next] = pattern.split(/\s+/);
  return (
    next !== undefined && (!program.includes("/") || /^(-\S|\*$)/.test(next) || statOf(program)?.isFile() === true)
  );
}

/** Why a pattern can never match, and what to write. */
export function patternMistake(pattern: string, format: EntryFormat = JSON.stringify): string | undefined {
  if (/^=[\w-]+:/.test(pattern))
    return "it is an internal marker that only OpenClaw reads; answer Always to that command again";
  if (pattern === "Bash") return commandMistake(pattern, "allowlist");
  if (isToolName(pattern)) return `it is taken for a program's name; write ${format({ pattern, kind: "tool" })}`;
  const command = withoutToolName(pattern).replace(/:\*$/, " *");
  if (command !== pattern || hasArguments(command)) {
    return `a pattern names the program alone; write ${format(entryFor(command))}`;
  }
  if (/^\^|\$$/.test(pattern)) {
    return `a pattern is a glob, not a regular expression; write ${format(entryFor(pattern.replace(/^\^|\$$/g, "")))}`;
  }
  const fromHome = pattern.replace(/^\$(HOME|\{HOME\})\//, "~/");
  if (fromHome !== pattern) return `variables are not expanded; write ${JSON.stringify(fromHome)}`;
  if (!pattern.includes("/")) return undefined;
  if (!/^(~?\/|\*[*/]|[{[(\\])/.test(pattern)) {
    return "it is a relative path; write the whole path, starting with / or ~/";
  }
  if (!pattern.endsWith("/") && !statOf(pattern)?.isDirectory()) return undefined;
  return `it names a folder; write ${JSON.stringify(pattern.replace(/\/?$/, "/*"))}`;
}

export function argPatternMistake(entry: Entry): string | undefined {
  const { argPattern } = entry;
  if (argPattern === "") return 'its empty argPattern allows any arguments; write "^$" to allow none';
  if (!argPattern || isExactCall(entry)) return undefined;
  if (argPattern.startsWith("sha256:")) {
    return "its argPattern is a kind of hash that Countersign does not support; answer Always to that command again";
  }
  const unwrapped = /^\/(\^.*)\/$/.exec(argPattern)?.[1];
  if (unwrapped) return `its argPattern can never match between slashes; write ${JSON.stringify(unwrapped)}`;
  const withProgram = `^${basename(entry.pattern)} `;
  if (!argPattern.startsWith(withProgram)) return undefined;
  const alone = JSON.stringify(`^${argPattern.slice(withProgram.length)}`);
  return `its argPattern starts with the program's name, but sees only the arguments; write ${alone}`;
}

/** Why a pattern for a command or a tool, on any list, can never match. */
export function commandMistake(pattern: string, list: ListName): string | undefined {
  const commands = commandsIn(withoutToolName(pattern.trim()));
  const words = commands.flat();
  if (!words[0]) return "it names no command";
  if (pattern === "Bash") return "the shell is matched by its commands; name one, such as git push";
  if (words.some((word) => /^(…|\.{3})$/.test(word))) return "dots are taken as they are; write * for any text";
  if (/(^|\s)[“”‘’–—]/.test(pattern.replace(/'[^']*'|"[^"]*"/g, "")))
    return "it has typographic quotes or dashes; type plain ones";
  if (/^[^/]*\s/.test(words[0])) return "its quotes make it one word; leave them out";
  if (/^\^|^\S+\$$|\s\.\*$|^[\w-]+\.\*/.test(pattern))
    return "it is not a regular expression; write words, with * for any text";
  if (/^\w+\(.*\)$/.test(words.join(" "))) return "a tool is matched by its name alone; leave out the brackets";
  if (/^\w+=/.test(words[0])) return "variables are not matched; start with the program";
  if (/(^|\s)\d?[<>]/.test(pattern.replace(/'[^']*'|"[^"]*"/g, "")))
    return "redirections are not matched; leave them out";
  if (words[0].startsWith("-")) return `it starts with an option; for any program, write "* ${pattern}"`;
  return list === "allowlist" && commands.length > 1 ? "an entry allows one command; add one for each" : undefined;
}

export function entryMistake(entry: Entry, format?: EntryFormat, list: ListName = "allowlist"): string | undefined {
  const shown = JSON.stringify(entry.pattern);
  const pattern = entry.pattern.trim();
  const isProgram = list === "allowlist" && entry.kind !== "command" && entry.kind !== "tool";
  const inPattern = isProgram ? patternMistake(pattern, format) : commandMistake(pattern, list);
  if (inPattern) return `${shown} can never match, since ${inPattern}`;
  if (list !== "allowlist") return undefined;
  if (!isProgram && typeof entry.argPattern === "string")
    return `${shown} can never match, since only a program takes an argPattern; remove it`;
  if (entry.kind === "command" && /^\S+ [\w-]+:\*$/.test(pattern)) {
    return `${shown} matches only a word with a colon; for any arguments write ${JSON.stringify(pattern.replace(/:\*$/, " *"))}`;
  }
  if (entry.kind === "command" && / [a-z][a-z-]*[a-z]\*$/.test(pattern)) {
    return `${shown} matches no further arguments; for any arguments write ${JSON.stringify(pattern.replace(/\*$/, " *"))}`;
  }
  if (pattern.startsWith("*/") && !pattern.includes("**")) {
    return `${shown} means ${pattern.slice(1)}, since one * does not cross folders; write ${JSON.stringify(`*${pattern}`)}`;
  }
  const inArguments = argPatternMistake(entry);
  return inArguments && `${shown}: ${inArguments}`;
}

/** Ids are compared exactly, so the settings under `Main` do not apply to `main`. */
export function agentMistake(id: string, otherIds: ReadonlySet<string> = new Set()): string | undefined {
  const plain = id.trim().toLowerCase();
  if (plain === id || !(plain === "*" || USUAL_AGENTS.includes(plain) || otherIds.has(plain))) return undefined;
  return `${JSON.stringify(id)} does not apply to the agent ${plain}, since ids are compared exactly; write "${plain}"`;
}

/** For an id that a person types. One that is nearly a hook's may be meant, so a file that has it gets no warning. */
export function typedAgentMistake(id: string): string | undefined {
  const letters = (text: string): string => text.toLowerCase().replace(/[^a-z]/g, "");
  const meant = DIALECTS.find(({ name }) => letters(id).length >= 5 && letters(name).startsWith(letters(id)));
  if (!meant || meant.name === id) return agentMistake(id);
  return (
    agentMistake(id) ??
    `${JSON.stringify(id)} does not apply to the hook of ${meant.title}, whose agent is ${meant.name}`
  );
}

/** Where a field belongs, if it has a meaning elsewhere. */
function whereItBelongs(field: string): string | undefined {
  if (LISTS.some((list) => list === field)) return 'put it under an agent, or under agents."*" for all';
  if (Object.hasOwn(KNOB_SHAPES, field)) return "put it under defaults, or directly under an agent";
  if (/^(safeBin|reviewer$|commandHighlighting$)/.test(field)) return "put it under tools.exec in the config";
  if (field === "argPattern")
    return "it belongs in an allowlist entry; on the other lists, put the arguments in the pattern";
  if (/^arg/i.test(field)) return 'limit the arguments with an entry\'s argPattern, such as "^status$"';
  if (/^(deny|block)/i.test(field)) return 'write denylist, under an agent or under agents."*" for all';
  return undefined;
}

function ignoredFields(prefix: string, scope: object, known: readonly string[]): Finding[] {
  return Object.keys(scope)
    .filter((field) => !known.includes(field))
    .map((field) => ({
      key: prefix + field,
      message: `this field is ignored; ${whereItBelongs(field) ?? `remove it, or use one of: ${known.join(", ")}`}`,
    }));
}

const findingAt = (key: string, message: string | undefined): Finding[] => (message ? [{ key, message }] : []);

/** `default` is an older name of `main`, whose own values come first. */
function overriddenKnobs(legacy: Knobs = {}, main: Knobs = {}): Finding[] {
  return KNOBS.filter((knob) => knob in legacy && knob in main && legacy[knob] !== main[knob]).map((knob) => ({
    key: `agents.default.${knob}`,
    message: "this field is ignored, since default means main and agents.main sets it too; keep one of the two",
  }));
}

function lintEntry(key: string, stored: Entry | string, list: ListName): Finding[] {
  const entry = typeof stored === "string" ? { pattern: stored } : stored;
  const fields = list === "allowlist" ? ENTRY_FIELDS : RESTRICTION_FIELDS;
  return [...findingAt(key, entryMistake(entry, undefined, list)), ...ignoredFields(`${key}.`, entry, fields)];
}

/** `otherIds` are agents that are known from elsewhere, such as the config. */
export function lintApprovals(file: StoredApprovals, otherIds: readonly string[] = []): Finding[] {
  const { defaults = {}, agents = {} } = file;
  const ids = new Set([...otherIds, ...Object.keys(agents)]);
  return [
    ...ignoredFields("", file, FILE_FIELDS),
    ...ignoredFields("defaults.", defaults, KNOBS),
    ...overriddenKnobs(agents.default, agents[DEFAULT_AGENT]),
    ...Object.entries(agents).flatMap(([id, agent]) => [
      ...findingAt(`agents.${id}`, agentMistake(id, ids)),
      ...ignoredFields(`agents.${id}.`, agent, AGENT_FIELDS),
      ...LISTS.flatMap((list) =>
        (agent[list] ?? []).flatMap((stored, index) => lintEntry(`agents.${id}.${list}[${index}]`, stored, list)),
      ),
    ]),
  ];
}
