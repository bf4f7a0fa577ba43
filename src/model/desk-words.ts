import type { DeskAnswer } from "./request.ts";
import type { DeskPlace, RanDespite } from "./terms.ts";

// What cards, the console and the CLI say of a request that was answered at the desk, or that ran without an allow.

const PLACES: Readonly<Record<DeskPlace, string>> = { terminal: "at the terminal", editor: "in the editor" };

export const RAN_DESPITE_WORDS: Readonly<Record<RanDespite, string>> = {
  deny: "Ran despite a deny",
  quorum: "Ran without the approvals that its rule needs",
  expiry: "Ran although the request expired",
  "no-answer": "Ran without an answer",
};

export const PASSED_OVER_WORDS = "Allowed on the gateway, without the approvals that its rule needs";

export function describeDeskAnswer({ place, allowed }: DeskAnswer): string {
  return `Answered ${PLACES[place]}${allowed === undefined ? "" : allowed ? ": yes" : ": no"}`;
}
