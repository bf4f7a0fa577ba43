import { mask } from "./mask.ts";
import { clip, visibleLine } from "./visible.ts";

/**
 * Makes untrusted text, such as a name or a reason, safe to show: masked, escaped, on one line and clipped to `length`.
 */
export function safeLine(text: string, length: number): string {
  const oneLine = mask(text).replace(/\s+/g, (space) => (space.includes("\n") ? " " : space));
  return clip(visibleLine(oneLine), length);
}
