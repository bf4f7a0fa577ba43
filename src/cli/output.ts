import { format } from "node:util";
import { visible } from "../base/visible.ts";

/**
 * From here on, whatever this process prints through `console` has its control and invisible characters escaped, so
 * that no command, file name or error can send control sequences to the terminal. Output that must not be escaped,
 * such as JSON or coloured text, is written to `process.stdout` or `process.stderr` directly.
 */
export function escapeConsole(): void {
  for (const method of ["debug", "log", "info", "warn", "error"] as const) {
    const write = console[method];
    console[method] = (...values: unknown[]) => write(visible(format(...values)));
  }
}

/** JSON.stringify leaves these raw, and a terminal acts on some of them. */
const RAW_IN_JSON = /[\u007f-\u009f\u2028\u2029\p{Bidi_Control}]/gu;

/** JSON that parses to exactly this value, and is safe to show on a terminal. */
export function jsonText(value: unknown, indent?: number): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value, null, indent).replace(RAW_IN_JSON, escaped);
}
