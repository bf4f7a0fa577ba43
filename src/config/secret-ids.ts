import { hash } from "node:crypto";
import type { Adapter } from "../channel/index.ts";
import { KINDS } from "../model/terms.ts";
import { type Diagnostics, keyOf } from "./diagnostics.ts";
import { valueAt } from "./keys.ts";

// On some platforms an id is a secret. Each is swapped for a stand-in before the rest of the config is read.

type Path = readonly (string | number)[];

const STAND_IN = /^secret\.[\da-f]{16}$/;

/** The same on every replica and after every restart, so that stored cards, votes and grants keep their meaning. */
export function standInFor(adapter: Adapter, id: string): string {
  return `secret.${hash("sha256", `countersign ${adapter.name} ${id}`).slice(0, 16)}`;
}

export const isStandIn = (text: string): boolean => STAND_IN.test(text);

export function withoutChannel(adapter: Adapter, text: string): string {
  const prefix = `${adapter.name}:`;
  return text.toLowerCase().startsWith(prefix) ? text.slice(prefix.length) : text;
}

/** A place in the config that holds a secret id, a reference to one or its stand-in. */
export interface WrittenId {
  path: Path;
  adapter: Adapter;
  /** Without `<channel>:`. */
  text: string;
  /** Puts another text in its place, in the form that the place needs. */
  replace(text: string): void;
}

/** It takes a config that need not be valid. */
export function writtenIds(content: unknown, adapters: readonly Adapter[]): WrittenId[] {
  const under = (...path: Path): Path[] => {
    const value = valueAt(content, path);
    if (Array.isArray(value)) return value.map((_, index) => [...path, index]);
    return value && typeof value === "object" ? Object.keys(value).map((name) => [...path, name]) : [];
  };
  const textAt = (path: Path): string => String(valueAt(content, path) ?? "").trim();
  const identities = [...under("commands", "ownerAllowFrom"), ...under("people").flatMap((at) => under(...at, "ids"))];
  const targets = [
    ...KINDS.map((kind) => ["approvals", kind]),
    ...under("rules").flatMap((rule) => under(...rule, "escalate")),
  ].flatMap((at) => under(...at, "targets"));

  const placesOf = (adapter: Adapter): WrittenId[] => {
    const { name, approvers } = adapter;
    const lists = [...new Set(Object.values(approvers).flat())];
    const entries = [["channels", name], ...under("channels", name, "accounts")]
      .flatMap((account) => lists.map((key) => [...account, ...key.split(".")]))
      .flatMap((list) => (Array.isArray(valueAt(content, list)) ? under(...list) : [list]));
    const addresses = targets.filter((at) => textAt([...at, "channel"]) === name).map((at) => [...at, "to"]);
    const own = identities.filter((at) => withoutChannel(adapter, textAt(at)) !== textAt(at));
    return [...entries, ...addresses, ...own].map((path) => ({
      path,
      adapter,
      text: withoutChannel(adapter, textAt(path)).trim(),
      replace(text) {
        const parent = Object(valueAt(content, path.slice(0, -1)));
        parent[path.at(-1) ?? ""] = own.includes(path) ? `${name}:${text}` : text;
      },
    }));
  };
  // As elsewhere, the first adapter of a name is the one in use.
  const used = adapters.filter((adapter) => adapters.find(({ name }) => name === adapter.name) === adapter);
  return used
    .flatMap((adapter) => (adapter.secretIds ? placesOf(adapter) : []))
    .filter(({ text }) => text !== "" && text !== "*");
}

/** What a stand-in stands for, and where the config says so. */
export interface SecretId {
  /** Undefined if its reference did not resolve. */
  id: string | undefined;
  key: string;
}

/** Whether the place belongs to a channel or an account that is switched off. */
function isSwitchedOff(content: unknown, { adapter, path }: WrittenId): boolean {
  const isInAccount = path[0] === "channels" && path[2] === "accounts";
  const owners = [["channels", adapter.name], ...(isInAccount ? [path.slice(0, 4)] : [])];
  return owners.some((at) => valueAt(content, [...at, "enabled"]) === false);
}

/** Swaps each secret id in `content` for its stand-in. An invalid one stays, for the reader of its key to refuse. */
export function concealIds(
  content: unknown,
  adapters: readonly Adapter[],
  {
    diagnostics,
    read,
  }: { diagnostics: Diagnostics; read(ref: string, key: string, isUsed: boolean): string | undefined },
): Map<string, SecretId> {
  const known = new Map<string, SecretId>();
  const written = writtenIds(content, adapters);
  for (const place of written.filter(({ text }) => !isStandIn(text))) {
    const { path, adapter, text, replace } = place;
    const key = keyOf(path);
    const value = read(text, key, !isSwitchedOff(content, place));
    const id = value && adapter.parseUserId(value);
    if (value && !id) continue;
    const standIn = standInFor(adapter, id ?? text);
    if (!known.has(standIn)) known.set(standIn, { id, key });
    replace(standIn);
  }
  for (const { path, text } of written) {
    if (isStandIn(text) && !known.has(text))
      diagnostics.warn(keyOf(path), "this stands for no id in the config, so it means nobody; write the id itself");
  }
  return known;
}
