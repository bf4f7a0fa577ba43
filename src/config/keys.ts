import { isObject } from "../base/shape.ts";

// Reading and changing a config as it is written, before any of it is checked.

export type Keys = Record<string, unknown>;

export function valueAt(value: unknown, path: readonly PropertyKey[]): unknown {
  return path.reduce<unknown>((inner, step) => (inner as Record<PropertyKey, unknown> | undefined)?.[step], value);
}

/** Empty unless there is an object at that path. */
export function keysAt(value: unknown, ...path: string[]): Keys {
  const found = valueAt(value, path);
  return isObject(found) ? found : {};
}

/** Objects are merged key by key. Anything else, a list too, is replaced. */
export function merge(base: unknown, over: unknown): unknown {
  if (!isObject(base) || !isObject(over)) return over;
  return { ...base, ...Object.fromEntries(Object.entries(over).map(([key, own]) => [key, merge(base[key], own)])) };
}

export function withValue(content: Keys, path: readonly string[], value: unknown): Keys {
  const nested = path.reduceRight((inner, key) => ({ [key]: inner }), value);
  return keysAt(merge(content, nested));
}
