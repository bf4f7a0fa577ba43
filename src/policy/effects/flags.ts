// Reads a row's lists of flags, and a command's arguments by them.

import type { Flags, Role } from "./row.ts";
import { fits, listOf, type Value } from "./values.ts";

export interface Flag {
  name: string;
  /** The role of each value that it takes. */
  roles: Role[];
  /** Whether a value can only be in the same word. */
  optional: boolean;
  /** Patterns, of which its value must fit one. */
  choices?: string[] | undefined;
}

export interface FlagList {
  flags: Flag[];
  /** The words that are not flags: patterns for an operand, or `*`. */
  patterns: string[];
}

/** A flag as a command gives it. */
export interface Given {
  name: string;
  values: Value[];
  /** The whole word that it stands in. */
  word: Value;
}

const parsed = new Map<Flags, FlagList>();

function parseFlag(token: string): Flag[] {
  const [, head = token, rest] = /^([^=]+)=(.*)$/.exec(token) ?? [];
  const names = head.startsWith("-[") ? [...head.slice(2, -1)].map((letter) => `-${letter}`) : [head];
  const optional = rest?.startsWith("?") ?? false;
  const value = optional ? rest?.slice(1) : rest;
  const choices = value?.startsWith("(") ? value.slice(1, -1).toLowerCase().split("|") : undefined;
  const roles = choices ? ["text"] : (value?.split("=").map((role) => role || "text") ?? []);
  return names.map((name) => ({ name, roles: roles as Role[], optional, choices }));
}

export function parseFlags(text: Flags = ""): FlagList {
  let list = parsed.get(text);
  if (!list) {
    const tokens = listOf(text);
    const isFlag = (token: string): boolean => token.startsWith("-") && token !== "-";
    list = { flags: tokens.filter(isFlag).flatMap(parseFlag), patterns: tokens.filter((token) => !isFlag(token)) };
    parsed.set(text, list);
  }
  return list;
}

const oneDash = (name: string): string => name.replace(/^--(?=.)/, "-");

export function isNamed(flag: Flag, name: string, go: boolean): boolean {
  const [listed, given] = go ? [oneDash(flag.name), oneDash(name)] : [flag.name, name];
  if (listed === "-#") return /^-\d+$/.test(given);
  return listed === given || (listed.endsWith("*") && fits(listed, given));
}

export function accepts(flag: Flag, { name, values: [value] }: Given, go: boolean): boolean {
  if (!isNamed(flag, name, go)) return false;
  return !flag.choices || flag.choices.some((choice) => fits(choice, value?.text.toLowerCase() ?? ""));
}

/** Reads the flags in one word. They take their values from the end of `ahead`, which holds the later words reversed. */
export function readFlags(word: Value, ahead: Value[], flags: Flag[], go: boolean): Given[] {
  const find = (name: string): Flag | undefined => {
    const named = flags.filter((flag) => isNamed(flag, name, go));
    const exact = named.filter((flag) => !flag.name.endsWith("*"));
    return exact.find(({ roles }) => roles.length > 0) ?? exact[0] ?? named[0];
  };
  const give = (name: string, attached: string | undefined): Given => {
    const flag = find(name);
    const values = attached === undefined ? [] : [{ ...word, text: attached }];
    const missing = flag && !flag.optional ? flag.roles.length - values.length : 0;
    if (missing > 0) values.push(...ahead.splice(-missing).reverse());
    return { name, values, word };
  };

  const { text } = word;
  const equals = text.indexOf("=");
  const name = equals < 0 ? text : text.slice(0, equals);
  if (go || text.startsWith("--") || (name.length > 2 && find(name)))
    return [give(name, equals < 0 ? undefined : text.slice(equals + 1))];

  const given: Given[] = [];
  for (let at = 1; at < text.length; at++) {
    const letter = `-${text[at]}`;
    if (find(letter)?.roles.length) {
      const rest = text.slice(at + 1);
      // Programs disagree about whether the `=` of `-o=x` is part of the value. Without it, a path leads further.
      return [...given, give(letter, rest === "" ? undefined : rest.replace(/^=/, ""))];
    }
    if (!given.some((earlier) => earlier.name === letter)) given.push(give(letter, undefined));
  }
  return given;
}
