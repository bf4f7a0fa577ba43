import { accessSync, constants, existsSync, lstatSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { JsonError, lineAt, readJsonText } from "../../base/json.ts";
import { lineOf, patchJson, readJson } from "../../base/json-text.ts";
import { expandHome } from "../../base/paths.ts";
import { rewriteFile } from "../../base/replace-file.ts";
import type { AgentSettings } from "../dialects/settings.ts";

export const BOM = "\uFEFF";

/** An agent's settings. A file that is missing or empty has none. */
export interface SettingsFile {
  path: string;
  text: string;
  content: object;
}

export class SettingsError extends Error {
  readonly path: string;
  readonly faults: string[];

  constructor(path: string, faults: string[]) {
    super([`${path} was left as it is:`, ...faults].join("\n  "));
    this.path = path;
    this.faults = faults;
  }
}

function textAt(path: string): string {
  if (!lstatSync(path, { throwIfNoEntry: false })) return "";
  if (!existsSync(path))
    throw new Error(`it is a link to ${readlinkSync(path)}, which does not exist; correct the link`);
  if (!statSync(path).isFile()) throw new Error("it is not a file");
  return readJsonText(path);
}

export function readSettings(agent: AgentSettings, given: string = agent.path()): SettingsFile {
  const path = resolve(expandHome(given));
  const unusable = (faults: string[]): Error => new SettingsError(path, faults);
  let text: string;
  try {
    text = textAt(path);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw unusable([code ? `it cannot be read (${code})` : message]);
  }
  if (!text.trim()) text = "{}\n";
  return { path, text, content: readJson(text, agent.shape, unusable) as object };
}

const STRING_OR_COMMENT = /"(?:[^"\\]+|\\[\s\S])*"|'(?:[^'\\]+|\\[\s\S])*'|\/\/.*|\/\*[\s\S]*?\*\//g;
/** What JSON5 adds to JSON, as it looks once strings and comments are cut to their first character. */
const NOT_JSON: [pattern: RegExp, fix: string][] = [
  [/\//, "remove the comment"],
  [/,\s*[}\]]/, "remove the last comma"],
  [/'|[\w$]\s*:/, "use double quotes"],
  [/[^\n\r\t -~]/, "use plain spaces"],
  [/NaN|Infinity|0x|(?<![eE])\+|\B\.|\.\B/, "write a plain number"],
];
const blank = (text: string): string => text.replace(/[^\r\n]/g, " ");

/** Countersign reads JSON5, and no agent does. */
function syntaxFault({ allowsBom, allowsComments }: AgentSettings, text: string): string | undefined {
  if (text.startsWith(BOM) && !allowsBom) return "line 1: remove the byte order mark";
  const json = text
    .replace(/^\uFEFF/, " ")
    .replace(STRING_OR_COMMENT, (token) => (token[0] === "/" && allowsComments ? blank(token) : token));
  try {
    JSON.parse(json);
    return undefined;
  } catch {
    // The parser's own message quotes the text, which may hold a secret.
    const bare = json.replace(STRING_OR_COMMENT, (token) => token[0] + blank(token.slice(1)));
    const [pattern, fix] = NOT_JSON.find(([each]) => each.test(bare)) ?? [/^/, "write what follows as plain JSON"];
    return `line ${lineAt(bare, bare.search(pattern))}: ${fix}`;
  }
}

/** The first thing in the file that makes the agent ignore all of it, with its line and how to fix it. */
export function fatalFault(agent: AgentSettings, { text, content }: SettingsFile): string | undefined {
  const unknown = Object.keys(content).find((key) => agent.onlyKeys?.includes(key) === false);
  if (unknown === undefined) return syntaxFault(agent, text);
  return `line ${lineOf(text, [unknown])}: remove the key ${JSON.stringify(unknown)}`;
}

/** Replacing a file needs only its folder to be writable, so a file that the user has locked is checked for here. */
function refuseReadOnly(path: string): void {
  if (!existsSync(path)) return;
  if (!(statSync(path).mode & 0o200)) throw Object.assign(new Error(), { code: "EACCES" });
  accessSync(path, constants.W_OK);
}

/** Writes `content`, and keeps the layout of all that has not changed. */
export function saveSettings({ path, text, content }: SettingsFile): void {
  try {
    refuseReadOnly(path);
    rewriteFile(path, patchJson(text, content));
  } catch (error) {
    if (error instanceof JsonError) throw new SettingsError(path, [error.message]);
    const { code } = error as NodeJS.ErrnoException;
    if (!code) throw error;
    const what = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? realpathSync(path) : "it";
    const isLocked = ["EACCES", "EPERM", "EROFS"].includes(code);
    throw new SettingsError(path, [
      isLocked
        ? `${what} or its folder is read-only; make it writable, or name the file that it is made from with --settings`
        : `${what} cannot be written (${code})`,
    ]);
  }
}
