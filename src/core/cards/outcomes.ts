import type { Block, Message } from "../../channel/index.ts";
import { type Approval, type Outcome, ranDespite } from "../../model/approval.ts";
import { field } from "./blocks.ts";
import { CLIP_LENGTHS, endedFields, endedHeading, type Platform } from "./card.ts";
import { summaryOf } from "./content.ts";

// Where a card cannot be edited, a short message of its own gives the outcome.

const SUMMARY_LENGTH = 60;

export type Ended = Approval & { outcome: Outcome };

export const canEdit = ({ capabilities }: Pick<Platform, "capabilities">): boolean => capabilities?.edits !== false;

/**
 * What a chat must not be wrong about. It changes after the outcome only if a source corrects that, or if the command
 * runs without an allow. Votes and a run's progress are not worth a message.
 */
export function newsOf(approval: Ended): string {
  const { outcome } = approval;
  return `${"decision" in outcome ? outcome.decision : outcome.status}${ranDespite(approval) ? " but ran" : ""}`;
}

function blocksOf(approval: Ended, length: number): Block[] {
  return [
    { type: "heading", text: `${endedHeading(approval, approval.outcome)}: ${approval.shortId}` },
    field("Request", summaryOf(approval.request, SUMMARY_LENGTH)),
    ...endedFields(approval, length),
  ];
}

/** One message for the first of these outcomes, and for as many of the others as fit beside it. */
export function renderOutcomes(approvals: readonly Ended[], platform: Platform): { message: Message; count: number } {
  const render = (count: number, length: number): Message => ({
    blocks: approvals.slice(0, count).flatMap((each) => blocksOf(each, length)),
    actions: [],
  });
  const length = CLIP_LENGTHS.find((each) => platform.fits(render(1, each))) ?? Math.min(...CLIP_LENGTHS);
  let count = approvals.length;
  while (count > 1 && !platform.fits(render(count, length))) count -= 1;
  return { message: render(count, length), count };
}
