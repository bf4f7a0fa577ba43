// Judges a program's arguments by its row.

import { type Effect, GRAVE_EFFECTS } from "../../model/terms.ts";
import { type Call, show } from "./call.ts";
import { accepts, type Flag, type Given, isNamed, parseFlags, readFlags } from "./flags.ts";
import { guessByVerbs } from "./guesses.ts";
import { useRole } from "./roles.ts";
import type { Form, Role, Row } from "./row.ts";
import { findRow } from "./rows.ts";
import { ANY, fits, isKnown, listOf, mayBeFlag, type Value } from "./values.ts";

export interface Arguments {
  given: Given[];
  operands: Value[];
  /** Words that may turn out to be flags. */
  unsure: Value[];
}

/** What a row and its subcommands made of the arguments. */
export interface Applied extends Arguments {
  effect: Effect | "none";
  env: string;
  /** Whether it only prints its help or version. */
  informs?: boolean;
}

const TAKES_THE_REST = /^(script|code|command|package|remote)$/;
const SUBCOMMAND = /^[a-z][\w:-]{0,39}$/i;

export const subcommandIn = (word: Value | undefined): string =>
  word && SUBCOMMAND.test(word.text) ? ` ${word.text}` : "";

/** The role of each of `count` operands. */
function rolesOf(operands: string, count: number): (Role | undefined)[] {
  const names = listOf(operands);
  const repeated = names.findIndex((name) => name.endsWith("..."));
  const extra = count - names.length;
  return Array.from({ length: count }, (_, at) => {
    const index = repeated < 0 || at < repeated ? at : Math.max(repeated, at - extra);
    const skips = repeated >= 0 && at >= repeated && extra < 0 && repeated < names.length - 1;
    return names[skips ? at + 1 : index]?.replace("...", "") as Role | undefined;
  });
}

/** The words of the arguments that a list of flags and operand patterns names. */
function named(list: string | undefined, { given, operands }: Arguments, go: boolean): string[] {
  const { flags, patterns } = parseFlags(list);
  return [
    ...given.filter((each) => flags.some((flag) => accepts(flag, each, go))).map(({ word }) => show(word)),
    ...operands.filter(({ text }) => patterns.some((pattern) => fits(pattern, text))).map(show),
  ];
}

function formOf(row: Row, args: Arguments): Row & Partial<Form> {
  const form = row.forms?.find((each) => named(each.if, args, row.style === "go").length > 0);
  const ifFlags = listOf(form?.if).filter((token) => token.startsWith("-"));
  return form ? { ...row, ...form, flags: [form.flags, row.flags, ...ifFlags].join(" ") } : row;
}

/** Sorts the words into flags and operands, up to a subcommand if there is one. */
function scan(row: Row, words: Value[]): Arguments & { sub?: { word: Value; row: Row; rest: Value[] } } {
  const go = row.style === "go";
  const lists = [row, ...(row.forms ?? [])].flatMap((each) => [each.flags, ...Object.values(each.raises ?? {})]);
  const flags = [...lists, row.shared, ...(row.forms ?? []).map((form) => form.if)].flatMap(
    (list) => parseFlags(list).flags,
  );
  const args: Arguments = { given: [], operands: [], unsure: [] };
  const ahead = words.toReversed();
  const mayTakeRest = [row, ...(row.forms ?? [])].some((each) =>
    /script|code|command|package|remote/.test(each.operands ?? ""),
  );
  let ended = false;
  for (let word = ahead.pop(); word; word = ahead.pop()) {
    if (!ended && word.text === "--") {
      ended = true;
      args.given.push({ name: "--", values: [], word });
    } else if (!ended && /^-./s.test(word.text)) {
      const given = readFlags(word, ahead, flags, go);
      args.given.push(...given);
      args.unsure.push(...[word, ...given.flatMap(({ values }) => values)].filter(({ splits }) => splits));
    } else {
      if (!ended && mayBeFlag(word)) args.unsure.push(word);
      // After a flag that is not known, the first operand may be that flag's value.
      const lost = () => args.given.some(({ name }) => name !== "--" && !flags.some((flag) => isNamed(flag, name, go)));
      const sub = row.commands && (args.operands.length === 0 || lost()) && findRow(row.commands, word.text);
      if (sub) return { ...args, operands: [], sub: { word, row: sub, rest: ahead.toReversed() } };
      args.operands.push(word);
      const role = mayTakeRest && rolesOf(formOf(row, args).operands ?? "", args.operands.length).at(-1);
      if (role && TAKES_THE_REST.test(role)) {
        args.operands.push(...ahead.toReversed());
        break;
      }
    }
  }
  return args;
}

const raisesOf = (row: Row): [Effect, string][] => Object.entries(row.raises ?? {}) as [Effect, string][];

/** Many programs take `--forc` for `--force`. */
const abbreviates = ({ name }: Given, flag: Flag): boolean =>
  name.length > 3 && name.startsWith("--") && flag.name.startsWith(name) && !flag.choices;

function judgeFlags(call: Call, row: Row, args: Arguments): void {
  const go = row.style === "go";
  const harmless = parseFlags(`${row.flags ?? ""} ${row.shared ?? ""}`);
  const anyFlag = harmless.patterns.includes("*");
  const raise = (effect: Effect, words: string): void =>
    effect === "unknown" ? call.addHidden(words) : call.add(effect, words);
  const raising = raisesOf(row).flatMap(([effect, list]) => parseFlags(list).flags.map((flag) => ({ effect, flag })));
  const weighty = [
    ...raising.map(({ flag }) => flag),
    ...(row.forms ?? []).flatMap((form) => parseFlags(form.if).flags),
    ...harmless.flags.filter(({ roles }) => roles.some((role) => !anyFlag || role !== "text")),
  ];

  for (const given of args.given) {
    const accepted = harmless.flags.filter((flag) => accepts(flag, given, go));
    const listed = accepted.find(({ roles }) => roles.some((role) => role !== "text")) ?? accepted[0];
    const raised = raising.filter(({ flag }) => accepts(flag, given, go) || (!listed && abbreviates(given, flag)));
    for (const { effect } of raised)
      raise(effect, [given.name, ...(effect === "unknown" ? [] : given.values.map(show))].join(" "));
    const flag = listed ?? raised[0]?.flag;
    const doubtful =
      !isKnown(given.name) ||
      [...harmless.flags, ...raising.map((each) => each.flag)].some(
        (other) =>
          other.choices && isNamed(other, given.name, go) && given.values.some(({ text }) => text.includes(ANY)),
      );
    // Its values, and what it makes of the operands, are known only under its full name.
    const isShortened = weighty.some((other) => abbreviates(given, other));
    if (!listed && isShortened && !weighty.some((other) => isNamed(other, given.name, go)))
      call.addHidden(show(given.word));
    else if (!flag && given.name !== "--" && (!anyFlag || doubtful)) call.add("unknown", show(given.word));
    for (const [at, value] of given.values.entries()) useRole(call, flag?.roles[at] ?? "text", [value], given.name);
  }
  for (const [effect, list] of raisesOf(row))
    for (const words of named(list, { ...args, given: [] }, go)) raise(effect, words);

  const everyFlagHarmless =
    anyFlag && !row.raises && !row.forms && harmless.flags.every(({ roles }) => roles.every((role) => role === "text"));
  for (const word of everyFlagHarmless ? [] : args.unsure) {
    call.add("unknown", word.shown);
    const mayBeGrave = raisesOf(row).some(([effect]) => GRAVE_EFFECTS.includes(effect));
    if (row.commands || (mayBeGrave && word.text.startsWith(ANY))) call.part.grantable = false;
  }
}

function judgeOperands(call: Call, row: Row, operands: Value[]): void {
  const roles = rolesOf(row.operands ?? (row.commands ? "" : "read..."), operands.length);
  for (const [at, word] of operands.entries()) {
    const role = roles[at];
    if (role && TAKES_THE_REST.test(role)) {
      // What a launcher starts is not certain if one of its own words was not understood.
      if (call.part.causes.some(({ effect }) => effect === "unknown")) call.part.grantable = false;
      useRole(call, role, operands.slice(at));
      if (role === "script")
        for (const later of operands.slice(at + 1)) if (isKnown(later.text)) useRole(call, "read", [later]);
      return;
    }
    if (role) useRole(call, role, [word]);
    else call.add("unknown", show(word));
  }
}

/** Whether a word that stands alone only makes it print its help or version. */
function informs(row: Row, word: string, isSubcommand: boolean): boolean {
  if (!isSubcommand) return /^--(help|version)$/.test(word) || listOf(row.help).includes(word);
  // A subcommand that is never granted may be an extension, which does what it likes with its words.
  if (row.help !== undefined && row.grantable !== false) return listOf(row.help).includes(word);
  return word === "--help" && row.effect !== "run" && !row.flags?.includes("*");
}

/** `spelling` collects the words that are left without the options that stand before a subcommand. */
export function applyRow(call: Call, row: Row, words: Value[], spelling: Value[]): Applied {
  call.reader.spend(words.length / 5);
  const { sub, ...args } = scan(row, words);
  const env = row.env ?? "";
  if (sub) {
    judgeFlags(call, row, args);
    call.part.name += ` ${show(sub.word)}`;
    if (!isKnown(sub.word.text)) call.addHidden();
    spelling.push(sub.word);
    const { grantable, style, help } = row;
    const inherited = { shared: `${row.shared ?? ""} ${sub.row.shared ?? ""}`, env: `${env} ${sub.row.env ?? ""}` };
    const applied = call.reader.nested(() =>
      applyRow(call, { grantable, style, help, ...sub.row, ...inherited }, sub.rest, spelling),
    );
    // A flag that starts a program may also stand after a subcommand, whose row does not know it.
    const isUnknown = (flag: string): boolean =>
      call.part.causes.some(({ effect, words }) => effect === "unknown" && words.endsWith(` ${flag}`));
    if (named(row.raises?.unknown, { ...applied, operands: [] }, style === "go").some(isUnknown))
      call.part.grantable = false;
    return applied;
  }
  spelling.push(...words);
  if (words.length === 1 && informs(row, words[0]?.text ?? "", spelling.length > 2)) {
    call.add("read");
    return { ...args, effect: "read", env, informs: true };
  }

  const form = formOf(row, args);
  const unlisted = form.commands && form.operands === undefined && args.operands.length > 0;
  if (unlisted) {
    call.part.name += subcommandIn(args.operands[0]);
    guessByVerbs(call, args.operands);
  }
  const effect = (!unlisted && form.effect) || "unknown";
  if (form.grantable === false) call.part.grantable = false;
  const { name, causes } = call.part;
  const before = causes.length;
  judgeFlags(call, form, args);
  // xargs adds to its command, which is read once that is done.
  if (!unlisted && spelling[0]?.text !== "xargs") judgeOperands(call, form, args.operands);
  // A script adds to the name, and has said what it does.
  if (call.part.name === name || effect !== "run") {
    const added = causes.splice(before);
    call.add(effect);
    causes.push(
      ...added.filter((cause) => !causes.some(({ effect, words }) => effect === cause.effect && words === cause.words)),
    );
  }
  return { ...args, effect, env };
}
