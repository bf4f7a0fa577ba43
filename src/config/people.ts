import type { Adapter } from "../channel/index.ts";
import { notAnId } from "./accounts.ts";
import { parseUserId } from "./config.ts";
import { type Diagnostics, suggest } from "./diagnostics.ts";
import type { Sections } from "./schema.ts";

export interface IdentityContext {
  diagnostics: Diagnostics;
  adapters: readonly Adapter[];
}

/** Reads `<channel>:<id>`, with the id in the form that the platform's events use. */
function readIdentity(
  entry: string,
  key: string,
  { diagnostics, adapters }: IdentityContext,
): [string, string] | undefined {
  const [, channel, written = ""] = /^([\w.-]+):(.+)$/.exec(entry) ?? [];
  if (channel === undefined) return diagnostics.error(key, 'name the platform too, as in "<channel>:<id>"');
  const adapter = adapters.find(({ name }) => name === channel.toLowerCase());
  if (!adapter) {
    const known = adapters.map(({ name }) => name);
    return diagnostics.error(key, `unknown channel; ${suggest(channel, known)}`);
  }
  const id = written === "*" ? written : parseUserId(adapter, written.trim());
  return id === undefined ? diagnostics.error(key, notAnId(adapter)) : [adapter.name, id];
}

/** Each platform's owners. */
export function readOwners(entries: string[], context: IdentityContext): Map<string, string[]> {
  const owners = new Map<string, string[]>();
  for (const [index, entry] of entries.entries()) {
    const key = `commands.ownerAllowFrom[${index}]`;
    const identity =
      entry === "*"
        ? context.diagnostics.warn(key, '"*" makes nobody an owner; list each person\'s id')
        : readIdentity(entry, key, context);
    if (identity) owners.set(identity[0], [...(owners.get(identity[0]) ?? []), identity[1]]);
  }
  return owners;
}

export function readPeople(
  written: Sections["people"],
  tokens: string[],
  context: IdentityContext,
): Map<string, string> {
  const { diagnostics } = context;
  const people = new Map<string, string>();
  for (const [person, { ids }] of Object.entries(written)) {
    for (const [index, entry] of ids.entries()) {
      const key = `people.${person}.ids[${index}]`;
      const token = /^token:(.*)$/.exec(entry)?.[1];
      if (token !== undefined && !tokens.includes(token))
        diagnostics.error(key, `unknown token; ${suggest(token, tokens)}`);

      const identity = token === undefined ? readIdentity(entry, key, context)?.join(":") : entry;
      if (identity === undefined) continue;
      const other = people.get(identity) ?? person;
      if (other === person) people.set(identity, person);
      else diagnostics.error(key, `this id is also under people.${other}; an id belongs to one person`);
    }
  }
  return people;
}
