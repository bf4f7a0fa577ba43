import { mask } from "./mask.ts";
import { clip, visibleLine } from "./visible.ts";

/** Someone else's remark, such as a reason, on one line. */
export function safeLine(text: string, length: number): string {
  const oneLine = mask(text).replace(/\s+/g, (space) => (space.includes("\n") ? " " : space));
  return clip(visibleLine(oneLine), length);
}
