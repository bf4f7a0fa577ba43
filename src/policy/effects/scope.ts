import type { Function as ShellFunction } from "unbash";
import { ANY, isNumeric, NUMBER, type Value } from "./values.ts";

/** What is known of a shell at one point of a command. It is never changed in place. */
export interface Scope {
  /** Each folder that it may be in. ANY stands for one that is not known. */
  folders: string[];
  variables: ReadonlyMap<string, Value>;
  /** The variables that the command has set and that programs will see. */
  exported: ReadonlySet<string>;
  /** A function that only one branch defines is not `certain`. */
  functions: ReadonlyMap<string, { node: ShellFunction; certain: boolean }>;
  inFunction?: boolean | undefined;
  /** Set after an `exit`, or where a `cd` that cannot fail has failed. */
  unreachable?: boolean;
}

/** The shell after a command, by whether it succeeded, and what is known of its output. */
export interface Outcome {
  ok: Scope;
  failed: Scope;
  output?: string | undefined;
}

const MAX_FOLDERS = 6;
export const UNKNOWN_VALUE: Value = { text: ANY, shown: "…" };

export const unchanged = (scope: Scope, output?: string): Outcome => ({ ok: scope, failed: scope, output });
export const after = ({ ok, failed }: Outcome): Scope => merge(ok, failed);

export function withFolders(scope: Scope, folders: string[]): Scope {
  const distinct = [...new Set(folders)];
  return { ...scope, folders: distinct.length > MAX_FOLDERS ? [ANY] : distinct };
}

export function withVariable(scope: Scope, name: string, value: Value, exported = false): Scope {
  const variables = new Map(scope.variables).set(name, value);
  return { ...scope, variables, exported: exported ? new Set(scope.exported).add(name) : scope.exported };
}

/** With `$1`, `$2` and so on set for a function or a shell. */
export function withArguments(scope: Scope, args: Value[]): Scope {
  const variables = new Map([...scope.variables].filter(([name]) => !/^\d/.test(name)));
  if (!args.some(({ splits }) => splits)) for (const [at, arg] of args.entries()) variables.set(`${at + 1}`, arg);
  return { ...scope, variables };
}

function mergeValues(one = UNKNOWN_VALUE, other = UNKNOWN_VALUE): Value {
  const secret = one.secret ?? other.secret;
  if (one.text === other.text) return { ...one, secret };
  return { ...UNKNOWN_VALUE, secret, ...(isNumeric(one.text) && isNumeric(other.text) && { text: NUMBER }) };
}

/** What holds whichever of two branches ran. */
export function merge(one: Scope, other: Scope): Scope {
  if (one === other || other.unreachable) return one;
  if (one.unreachable) return other;
  const names = new Set([...one.variables.keys(), ...other.variables.keys()]);
  const functions = [...one.functions, ...other.functions].map(([name, { node }]) => {
    const certain = [one, other].every(({ functions }) => {
      const defined = functions.get(name);
      return defined?.node === node && defined.certain;
    });
    return [name, { node, certain }] as const;
  });
  const merged = {
    folders: [],
    variables: new Map(
      [...names].map((name) => [name, mergeValues(one.variables.get(name), other.variables.get(name))]),
    ),
    exported: new Set([...one.exported, ...other.exported]),
    functions: new Map(functions),
    inFunction: one.inFunction && other.inFunction,
  };
  const folders = [...one.folders, ...other.folders];
  return withFolders(merged, folders.includes(ANY) ? [ANY] : folders);
}

/** Equal for two scopes in which a loop's body would be read alike. */
export function fingerprint({ folders, variables, exported, functions }: Scope): string {
  return JSON.stringify([folders, [...variables].map(([, { text }]) => text), exported.size, functions.size]);
}
