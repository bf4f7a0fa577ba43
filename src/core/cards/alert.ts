import type { Message } from "../../channel/index.ts";
import { type Approval, finalAnswerOf } from "../../model/approval.ts";
import { describeDeskAnswer } from "../../model/desk-words.ts";
import { field, text } from "./blocks.ts";
import { summaryOf } from "./content.ts";
import { describeActor } from "./wording.ts";

/** Says that a denied request ran. It names the request, since the card may have been deleted. */
export function renderAlert(approval: Approval): Message {
  const { shortId, request, deskAnswer } = approval;
  const denier = finalAnswerOf(approval)?.actor;
  return {
    blocks: [
      text(`⚠️ ${shortId} was denied, but it ran.`),
      { type: "code", text: summaryOf(request) },
      ...(denier ? [field("Denied by", describeActor(denier))] : []),
      ...(deskAnswer ? [text(describeDeskAnswer(deskAnswer))] : []),
    ],
    actions: [],
  };
}
