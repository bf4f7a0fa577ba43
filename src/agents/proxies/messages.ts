import { isUtf8 } from "node:buffer";
import { isObject } from "../../base/shape.ts";

// JSON-RPC over stdio, one line at a time. The SDKs' own transports are not used: they parse and write each message
// again, which drops what they do not know and rounds large numbers.

export type Message = Record<string, unknown>;

export const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const INVALID_PARAMS = -32602;

export const notification = (method: string, params: object): Message => ({ jsonrpc: "2.0", method, params });
export const response = (id: unknown, result: object): Message => ({ jsonrpc: "2.0", id, result });
export const errorResponse = (id: unknown, code: number, message: string): Message => ({
  jsonrpc: "2.0",
  id,
  error: { code, message },
});

export const hasId = ({ id }: Message): boolean => id !== undefined && id !== null;
export const isRequest = (message: Message): boolean => hasId(message) && "method" in message;
export const isResponse = (message: Message): boolean => hasId(message) && !("method" in message);
/** A map's key for an id. `1` and `"1"` are different ids. */
export const keyOf = (id: unknown): string => JSON.stringify(id ?? null);

export const objectOr = (value: unknown): Record<string, unknown> => (isObject(value) ? value : {});
export const objectsIn = (value: unknown): Record<string, unknown>[] =>
  Array.isArray(value) ? value.filter(isObject) : [];

export interface Line {
  /** One, or the members of a batch. Empty if the line is not JSON-RPC. */
  messages: Message[];
  isBatch: boolean;
  text: string;
}

const MAY_BE_ROUNDED = /[:,[]\s*-?(?:[\d.]{16}|[\d.]+[eE][+-]?\d{3})/;
const { rawJSON } = JSON as unknown as { rawJSON(text: string): object };

/** A number that a double cannot hold keeps its text, so that a card shows, and a reply echoes, what was sent. */
function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  const source = typeof value === "number" ? context?.source : undefined;
  return source && source !== String(value) && MAY_BE_ROUNDED.test(`:${source}`) ? rawJSON(source) : value;
}

export function parseLine(bytes: Buffer): Line {
  const text = bytes.toString().replace(/^\uFEFF/, "");
  try {
    const value: unknown = JSON.parse(text, MAY_BE_ROUNDED.test(text) ? keepDigits : undefined);
    const members: unknown[] = Array.isArray(value) ? value : [value];
    return { messages: members.every(isObject) ? members : [], isBatch: Array.isArray(value), text };
  } catch {
    return { messages: [], isBatch: false, text };
  }
}

/** Outside its strings, JSON has one colon for each key. */
function countKeys(json: string): number {
  const bare = json.replace(/\\./g, "").replace(/"[^"]*"/g, "");
  return bare.length - bare.replaceAll(":", "").length;
}

const ENVELOPE = ["id", "method", "params"];

/** Go's parser, for one, takes `Method` for `method`. */
function hasLookalike(object: object, known: string[]): boolean {
  const fold = (key: string): string => key.toUpperCase().toLowerCase();
  return Object.keys(object).some((key) => known.some((name) => name !== key && fold(name) === fold(key)));
}

/** Why another program might read the line otherwise than we do. `judged` names the method and params that count. */
export function ambiguityOf(
  bytes: Buffer,
  { messages, text }: Line,
  judged: { method: string; params: string[] },
): string | undefined {
  if (!isUtf8(bytes)) return "it is not UTF-8";
  // Some readers end a line there, and would find a second message inside this one.
  if (text.trimEnd().includes("\r")) return "it has a carriage return inside it";
  for (const message of messages) {
    const { method = "", params } = message;
    if (typeof method !== "string" || /\p{Cc}/u.test(method)) return "its method is not plain text";
    if (hasLookalike(message, ENVELOPE) || (method === judged.method && hasLookalike(objectOr(params), judged.params)))
      return "a key differs from one of the protocol's only in case";
  }
  try {
    return countKeys(text) === countKeys(JSON.stringify(messages)) ? undefined : "it repeats a key";
  } catch {
    return "it is nested too deeply";
  }
}
