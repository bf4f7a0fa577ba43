import { type Context, createContext, Script } from "node:vm";

const LIMIT_MS = 250;
const test = new Script("pattern.test(text)");
let context: Context | undefined;

/** Undefined if the pattern takes too long: the text is a requester's, and must not be able to stall the server. */
export function testPattern(pattern: RegExp, text: string): boolean | undefined {
  context ??= createContext();
  try {
    return test.runInContext(Object.assign(context, { pattern, text }), { timeout: LIMIT_MS });
  } catch {
    return undefined;
  }
}
