import { type Context, createContext, Script } from "node:vm";

const LIMIT_MS = 250;
const test = new Script("texts.some((text) => pattern.test(text))");
let context: Context | undefined;

/**
 * Whether the pattern matches the text, or any of several. It has a time limit, so that a requester's text cannot stall
 * the server. Undefined on a time-out.
 */
export function testPattern(pattern: RegExp, text: string | string[]): boolean | undefined {
  context ??= createContext();
  try {
    return test.runInContext(Object.assign(context, { pattern, texts: [text].flat() }), { timeout: LIMIT_MS });
  } catch {
    return undefined;
  }
}
