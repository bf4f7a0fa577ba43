// Checks parsed policy without zod, which takes longer to load than a hook may take to answer.

export type Path = readonly (string | number)[];

export interface Fault {
  path: Path;
  message: string;
}

export type Shape = (value: unknown, path: Path) => Fault[];

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function keyOf(path: Path): string {
  return path.map((step, index) => (typeof step === "number" ? `[${step}]` : index ? `.${step}` : step)).join("");
}

export function must(expected: string, holds: (value: unknown) => boolean): Shape {
  return (value, path) => (holds(value) ? [] : [{ path, message: `must be ${expected}` }]);
}

export const filled = must("text that is not empty", (value) => typeof value === "string" && value !== "");
export const flag = must("true or false", (value) => typeof value === "boolean");

export function oneOf(values: readonly unknown[]): Shape {
  return must(`one of ${values.join(", ")}`, (value) => values.includes(value));
}

export function listOf(item: Shape): Shape {
  return (value, path) =>
    Array.isArray(value)
      ? value.flatMap((each, index) => item(each, [...path, index]))
      : [{ path, message: "must be a list in [ ]" }];
}

export function recordOf(item: Shape): Shape {
  return (value, path) =>
    isObject(value)
      ? Object.entries(value).flatMap(([key, each]) => item(each, [...path, key]))
      : [{ path, message: "must be an object in { }" }];
}

const plain = (key: string): string => key.toLowerCase().replace(/[\s_-]|s$/g, "");

/**
 * With `open`, unknown keys are allowed. A misspelling of a known key is still an error, because ignoring it could drop
 * a restriction.
 */
export function objectOf(
  fields: Record<string, Shape>,
  { open = false, required = [] }: { open?: boolean; required?: string[] } = {},
): Shape {
  const members = recordOf((value, path) => {
    const key = String(path.at(-1));
    if (Object.hasOwn(fields, key)) return fields[key]?.(value, path) ?? [];
    const meant = Object.keys(fields).find((known) => plain(known) === plain(key));
    if (meant) return [{ path, message: `is not a known key; did you mean ${meant}?` }];
    return open ? [] : [{ path, message: `is not a known key; the keys here are ${Object.keys(fields).join(", ")}` }];
  });
  return (value, path) => [
    ...members(value, path),
    ...required.filter((key) => isObject(value) && !(key in value)).map((key) => ({ path, message: `needs "${key}"` })),
  ];
}

export const textOr = (value: unknown): string | undefined => (typeof value === "string" && value ? value : undefined);
