import { safeLine } from "../../base/safe-line.ts";
import type { Message } from "../../channel/index.ts";
import { type Approval, finalAnswerOf } from "../../model/approval.ts";
import { PASSED_OVER_WORDS } from "../../model/desk-words.ts";
import { field } from "./blocks.ts";
import { summaryOf } from "./content.ts";
import { DECIDED, describeActor } from "./wording.ts";

/** Says that a rule was passed over. It stands alone, since the card may never have arrived or may have been deleted. */
export function renderAlert(approval: Approval): Message {
  const answer = finalAnswerOf(approval);
  return {
    blocks: [
      { type: "heading", text: `⚠️ ${PASSED_OVER_WORDS}` },
      { type: "code", text: summaryOf(approval.request) },
      field("Rule", safeLine(approval.rule?.name ?? "", 80)),
      ...(answer ? [field(`${DECIDED[answer.decision]} by`, describeActor(answer.actor))] : []),
      field("Id", approval.shortId),
    ],
    actions: [],
  };
}
