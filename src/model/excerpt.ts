import { MASK, mask } from "../base/mask.ts";
import { safeLine } from "../base/safe-line.ts";
import type { ApprovalRequest } from "./request.ts";

/**
 * Makes words that were taken from a request safe to show in one of our lines. Out of their context a secret among
 * them may no longer look like one, so a word that is masked in the command is masked here too.
 */
export function excerptOf(request: ApprovalRequest, words: string, length: number): string {
  const command = request.kind === "exec" ? request.command : "";
  const masked = mask(command);
  const hide = (word: string): string => (command.includes(word) && !masked.includes(word) ? MASK : word);
  return safeLine(mask(words).replace(/\S+/g, hide).replace(/\s+/g, " ").trim(), length);
}

/** In quotes that the text cannot close, so that nothing in it reads as our own words. */
export const quoted = (text: string): string => `“${text.replace(/[\p{Pi}\p{Pf}"ʺˮ″〞＂](?<![‹›])/gu, "'")}”`;
