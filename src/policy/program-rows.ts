// Checks rows for the table of programs. A mistyped role or effect must not be ignored: it could drop a restriction.

import { filled, flag, isObject, listOf, must, objectOf, oneOf, recordOf, type Shape } from "../base/shape.ts";
import { EFFECTS } from "../model/terms.ts";
import { ROLES } from "./effects/row.ts";

const isRole = (word: string): boolean => ROLES.some((role) => role === word);
const ROLE_LIST = `the roles are ${ROLES.join(", ")}`;

/** Text with blanks between its words, of which `faultIn` names the first that is wrong. */
const words =
  (faultIn: (word: string, index: number, all: string[]) => string | undefined): Shape =>
  (value, path) => {
    if (typeof value !== "string") return [{ path, message: "must be text, with blanks between its words" }];
    const message = value.split(/\s+/).filter(Boolean).map(faultIn).find(Boolean);
    return message ? [{ path, message }] : [];
  };

function flagFault(word: string): string | undefined {
  const [, name = "", value] = /^([^=]*)(?:=[=?]?(.*))?$/.exec(word) ?? [];
  if (!/^(\*|-\[[^\]]+\]|-[^[\],|]*)$/.test(name))
    return `has "${word}", which is not a flag such as -v, -[abc] or --out=write`;
  if (!value || isRole(value) || /^\(.+\)$/.test(value)) return undefined;
  return `has "${word}", but "${value}" is neither a role nor values such as (a|b); ${ROLE_LIST}`;
}

function operandFault(word: string, index: number, all: string[]): string | undefined {
  if (!isRole(word.replace(/\.\.\.$/, ""))) return `has "${word}", which is not a role; ${ROLE_LIST}`;
  const repeats = all.findIndex((other) => other.endsWith("..."));
  return word.endsWith("...") && index !== repeats ? "has more than one role that ends in ..." : undefined;
}

const flags = words(flagFault);
const flagsOrOperands = words((word) => (word.startsWith("-") ? flagFault(word) : undefined));

const CALL = {
  effect: oneOf([...EFFECTS, "none"]),
  flags,
  raises: objectOf(Object.fromEntries(EFFECTS.map((effect) => [effect, flagsOrOperands]))),
  operands: words(operandFault),
  grantable: flag,
};

const form = objectOf(
  {
    ...CALL,
    if: (value, path) => (value === "" ? filled : flagsOrOperands)(value, path),
  },
  { required: ["if"] },
);

const row = objectOf({
  ...CALL,
  shared: flags,
  help: flags,
  forms: listOf(form),
  commands: (value, path) => table(value, path),
  env: words((word) => (/^[\w*]+$/.test(word) ? undefined : `has "${word}", which is not a variable's name`)),
  style: oneOf(["go"]),
});

const effectAlone = must(`a row in { }, or one of ${EFFECTS.join(", ")}`, (value) => EFFECTS.some((e) => e === value));

const table: Shape = recordOf((value, path) =>
  String(path.at(-1)).trim() ? (isObject(value) ? row : effectAlone)(value, path) : [{ path, message: "needs a name" }],
);

export const programRows: Shape = (value, path) => [
  ...table(value, path),
  ...Object.keys(isObject(value) ? value : {})
    .filter((key) => key.includes("/"))
    .map((key) => ({ path: [...path, key], message: "must be a program's name, without its folder" })),
];
