// An alert names its request, since the card may never have arrived or may have been deleted.

import { safeLine } from "../../base/safe-line.ts";
import type { Message } from "../../channel/index.ts";
import { type Approval, finalAnswerOf, statusOf } from "../../model/approval.ts";
import { describeDeskAnswer, PASSED_OVER_WORDS } from "../../model/desk-words.ts";
import { field, text } from "./blocks.ts";
import { summaryOf } from "./content.ts";
import { DECIDED, describeActor } from "./wording.ts";

type Blocks = Message["blocks"];

function answeredBy(approval: Approval): Blocks {
  const answer = finalAnswerOf(approval);
  return answer ? [field(`${DECIDED[answer.decision]} by`, describeActor(answer.actor))] : [];
}

const deniedButRan = (approval: Approval): Blocks => [
  text(`⚠️ ${approval.shortId} was denied, but it ran.`),
  { type: "code", text: summaryOf(approval.request) },
  ...answeredBy(approval),
  ...(approval.deskAnswer ? [text(describeDeskAnswer(approval.deskAnswer))] : []),
];

const rulePassedOver = (approval: Approval): Blocks => [
  { type: "heading", text: `⚠️ ${PASSED_OVER_WORDS}` },
  { type: "code", text: summaryOf(approval.request) },
  field("Rule", safeLine(approval.rule?.name ?? "", 80)),
  ...answeredBy(approval),
  field("Id", approval.shortId),
];

export function renderAlert(approval: Approval): Message {
  return { blocks: (statusOf(approval) === "denied" ? deniedButRan : rulePassedOver)(approval), actions: [] };
}
