import { isObject } from "../../base/shape.ts";
import { TOOL_INPUT_BYTES } from "../../model/limits.ts";

const compact = (value: unknown): string => JSON.stringify(value ?? null);
const readable = (value: unknown): string =>
  typeof value === "string" ? value : JSON.stringify(value ?? null, null, 2);

/** Why the input is too large for a request, if it is. */
export function sizeFault(input: unknown): string | undefined {
  const bytes = Buffer.byteLength(compact(input));
  if (bytes <= TOOL_INPUT_BYTES) return undefined;
  return `The tool's input is ${bytes} bytes, over the limit of 1 MiB. Split it into smaller calls`;
}

/** One field a line. Text keeps its line breaks, indented so that it cannot pass for another field. */
function showFields(input: unknown, show: (value: unknown) => string): string {
  if (!isObject(input)) return show(input);
  const field = ([key, value]: [string, unknown]): string => {
    const lines = show(value).split("\n");
    const name = /^[\w.-]+$/.test(key) ? key : JSON.stringify(key);
    return lines.length === 1 ? `${name}: ${lines[0]}` : [`${name}:`, ...lines].join("\n  ");
  };
  return Object.entries(input).map(field).join("\n");
}

/** A tool's input for a card. If indenting would take it past the limit, each value stays JSON. */
export function showInput(input: unknown): string | undefined {
  const text = showFields(input, readable);
  return (Buffer.byteLength(text) <= TOOL_INPUT_BYTES ? text : showFields(input, compact)) || undefined;
}
