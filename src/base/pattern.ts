import { type Context, createContext, Script } from "node:vm";

const LIMIT_MS = 250;
const test = new Script("pattern.test(text)");
let context: Context | undefined;

/** Tests the pattern with a time limit, so that a requester's text cannot stall the server. Undefined on a time-out. */
export function testPattern(pattern: RegExp, text: string): boolean | undefined {
  context ??= createContext();
  try {
    return test.runInContext(Object.assign(context, { pattern, text }), { timeout: LIMIT_MS });
  } catch {
    return undefined;
  }
}
