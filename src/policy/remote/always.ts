import { hash } from "node:crypto";
import { posix } from "node:path";
import type { Entry } from "../approvals-file.ts";
import { readShellText } from "../shell/shell-text.ts";
import { isPosixShell, readShellCall } from "../shell/shells.ts";

// For an Always, OpenClaw keeps an entry for each program, with a hash of its folder and arguments, and a marker with a
// hash of the whole command. Making the same hashes from a command that we recorded tells which entries are its own.

const MAX_SHELL_DEPTH = 3;
/** How far into a command its program may stand, after wrappers such as `env` and `timeout 5`. */
const MAX_WRAPPER_WORDS = 8;

export const isAlways = ({ source }: Entry): boolean => source === "allow-always";
export const isMarker = ({ pattern }: Entry): boolean => /^=(node-)?command:/.test(pattern);

export interface Fingerprint {
  markers: Set<string>;
  /** The names of the programs that were called with each hash of arguments. */
  calls: Map<string, string[]>;
}

function argumentsHash(cwd: string, args: string[]): string {
  const sized = (text: string): string => `${Buffer.byteLength(text)}\0${text}\0`;
  const subject = `${sized(posix.normalize(cwd))}${args.length}\0${args.map(sized).join("")}`;
  return `sha256:cwd-argv:v1:${hash("sha256", subject)}`;
}

export function fingerprintOf(command: string, cwd: string | undefined): Fingerprint {
  const { markers, calls }: Fingerprint = { markers: new Set(), calls: new Map() };
  const read = (text: string, depth: number): void => {
    const digest = hash("sha256", text.trim()).slice(0, 16);
    markers.add(`=command:${digest}`).add(`=node-command:${digest}`);
    for (const { words } of readShellText(text).commands) {
      for (const [at, program] of words.slice(0, MAX_WRAPPER_WORDS).entries()) {
        const [name, args] = [posix.basename(program.value), words.slice(at + 1)];
        const call = isPosixShell(name) && depth < MAX_SHELL_DEPTH ? readShellCall(args, false) : undefined;
        if (call?.runs === "text") read(call.word.value, depth + 1);
        if (cwd === undefined) continue;
        const key = argumentsHash(
          cwd,
          args.map(({ value }) => value),
        );
        calls.set(key, [...(calls.get(key) ?? []), name]);
      }
    }
  };
  read(command, 0);
  return { markers, calls };
}

/**
 * The hash leaves the program out, so `ls` and `id` in one folder share it. The entry has the program's real path, in
 * which `python3` may have become `python3.13`.
 */
export function isEntryOf(entry: Entry, { markers, calls }: Fingerprint): boolean {
  if (isMarker(entry)) return markers.has(entry.pattern);
  const real = posix.basename(entry.pattern);
  const isCalled = (name: string): boolean => real.startsWith(name) && /^[\d.-]*$/.test(real.slice(name.length));
  return calls.get(entry.argPattern ?? "")?.some(isCalled) ?? false;
}

/** For a program whose real name is another, as `awk` is `mawk`. It proves less than `isEntryOf`. */
export const hasSameArguments = ({ argPattern }: Entry, { calls }: Fingerprint): boolean => calls.has(argPattern ?? "");
