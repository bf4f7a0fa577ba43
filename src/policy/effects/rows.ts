// Finds a name's row, and merges a user's row into the built-in one.

import { EFFECTS, type Effect, GRAVE_EFFECTS } from "../../model/terms.ts";
import type { Row, Table } from "./row.ts";
import { fits, listOf } from "./values.ts";

const RANK: Effect[] = ["read", "edit", "run", "network", "unknown", ...GRAVE_EFFECTS];

const asRow = (row: Row | Effect): Row => (typeof row === "string" ? { effect: row } : row);
const both = (one = "", other = ""): string => `${one} ${other}`;

const keyNaming = (table: Table, name: string): string | undefined =>
  Object.keys(table).find((names) => names.includes(name) && names.split(/\s+/).includes(name));

export function findRow(table: Table | undefined, name: string): Row | undefined {
  if (!table || /\s/.test(name)) return undefined;
  const key =
    keyNaming(table, name) ??
    Object.keys(table).find((names) => names.includes("*") && listOf(names).some((pattern) => fits(pattern, name)));
  const row = key === undefined ? undefined : table[key];
  return row && asRow(row);
}

function mergeRaises(base: Row["raises"], own: Row["raises"]): NonNullable<Row["raises"]> {
  const raised = EFFECTS.filter((effect) => base?.[effect] || own?.[effect]);
  return Object.fromEntries(raised.map((effect) => [effect, both(base?.[effect], own?.[effect])]));
}

/** Gives the effect to each form and subcommand that has a milder one, so that `kubectl: "publish"` holds for all. */
function atLeast(row: Row, effect: Effect): Row {
  const raise = <T extends Pick<Row, "effect">>(each: T): T => {
    const had = each.effect;
    const milder = had === "none" || (had && !GRAVE_EFFECTS.includes(had) && RANK.indexOf(had) < RANK.indexOf(effect));
    return milder || (had === undefined && GRAVE_EFFECTS.includes(effect)) ? { ...each, effect } : each;
  };
  const commands = Object.entries(row.commands ?? {}).map(([names, sub]) => [names, atLeast(asRow(sub), effect)]);
  return {
    ...raise(row),
    ...(row.forms && { forms: row.forms.map(raise) }),
    ...(row.commands && { commands: Object.fromEntries(commands) }),
  };
}

/** The user's names come first. The user's patterns come after the built-in ones, and before the built-in `*`. */
function mergeTables(base: Table, own: Table): Table {
  const merged = Object.entries(own).flatMap(([names, value]) =>
    listOf(names).map((name): [string, Row] => {
      const row = asRow(value);
      // What a pattern says of any name is only a guess, which a row with an effect of its own does without.
      const under = row.effect && !keyNaming(base, name) ? undefined : findRow(base, name);
      return [name, under ? mergeRows(under, row) : row];
    }),
  );
  const kept = Object.entries(base).filter(([names]) => !merged.some(([name]) => name === names));
  return Object.fromEntries([
    ...merged.filter(([name]) => !name.includes("*")),
    ...kept.filter(([names]) => names !== "*"),
    ...merged.filter(([name]) => name.includes("*")),
    ...kept.filter(([names]) => names === "*"),
  ]);
}

/** Lists and subcommands add up, and any other field is replaced. */
export function mergeRows(builtIn: Row, own: Row): Row {
  const base = own.effect && own.effect !== "none" && !own.commands ? atLeast(builtIn, own.effect) : builtIn;
  const forms = base.forms?.map((form) => ({
    ...form,
    ...(form.raises && { raises: mergeRaises(form.raises, own.raises) }),
    ...(own.grantable === false && { grantable: false }),
  }));
  return {
    ...base,
    ...own,
    flags: both(own.flags, base.flags),
    shared: both(own.shared, base.shared),
    env: both(own.env, base.env),
    ...(base.raises && { raises: mergeRaises(base.raises, own.raises) }),
    ...(forms && { forms: [...(own.forms ?? []), ...forms] }),
    ...(base.commands && own.commands && { commands: mergeTables(base.commands, own.commands) }),
  };
}
