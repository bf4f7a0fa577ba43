import { formatDuration } from "../../base/duration.ts";
import { mask } from "../../base/mask.ts";
import { clip, visibleLine } from "../../base/visible.ts";
import type { Block, Capabilities, Choice } from "../../channel/index.ts";
import type { Approval, FinalAnswer } from "../../model/approval.ts";
import { SCOPE_WORDS } from "../../model/grant.ts";
import { isQuestion, numberedOptions, type Question, questionsOf, takesOneChoice } from "../../model/question.ts";
import { field } from "./blocks.ts";
import { encodeToken } from "./token.ts";

/** What an answer asks for. */
export type Chosen = Pick<FinalAnswer, "decision" | "grant" | "answers">;

interface CardChoice {
  label: string;
  /** The end of the label, which tells it from the others and so survives clipping. */
  ending: string;
  chosen: Chosen;
}

const shown = (text: string): string => visibleLine(mask(text));

export const SEND = "Send";

/** The number keeps a label apart from the same one in another question, and from our own Send and Deny. */
function optionChoices(questions: readonly Question[]): CardChoice[] {
  // Buttons could not complete the answer.
  if (questions.some(({ options }) => options.length === 0)) return [];
  const labels = numberedOptions(questions).map(({ number, label }) => `${number}. ${shown(label)}`);
  return [...labels, ...(takesOneChoice(questions) ? [] : [SEND])].map((label) => ({
    label,
    ending: "",
    chosen: { decision: "allow-once" },
  }));
}

/** A card's further buttons. A token or a reaction gives a place in this list, so it must never change for a record. */
export function choicesOf({ request, offers = [] }: Approval): CardChoice[] {
  if (isQuestion(request)) return optionChoices(questionsOf(request));
  return offers.map(({ id, label }) => ({
    label: shown(label),
    ending: ` ${SCOPE_WORDS[id]}`,
    chosen: { decision: "allow-once", grant: id },
  }));
}

function clipLabel({ label, ending }: CardChoice, length: number): string {
  if (label.length <= length || !ending) return clip(label, length);
  if (length <= ending.length + 1) return clip(ending.trim().split(" ").at(-1) ?? "", length);
  return clip(label.slice(0, -ending.length), length - ending.length) + ending;
}

/**
 * As many of the choices as the platform shows. Options that need Send get buttons only if there is room for all, and
 * so do any on a notification, where the others could not be typed. A notification is gone after one press, so it has
 * no Send.
 */
export function buttonsOf(approval: Approval, { choices: limits, notifications }: Capabilities = {}): Choice[] {
  if (!limits) return [];
  const { request, offered } = approval;
  const choices = choicesOf(approval);
  const decisions = isQuestion(request) ? 1 : offered.length;
  const count = notifications ? Math.min(limits.count, notifications.buttons - decisions) : limits.count;
  const needsSend = isQuestion(request) && !takesOneChoice(questionsOf(request));
  if (needsSend && notifications) return [];
  const needsAll = needsSend || (isQuestion(request) && notifications);
  if (needsAll && choices.length > count) return [];
  return choices.slice(0, count).map((each, choice) => ({
    label: clipLabel(each, limits.labelLength),
    token: encodeToken(approval.shortId, { choice }),
  }));
}

/** Each offer in full, since a button may show only a part of it. */
export function offerFields({ offers = [] }: Approval): Block[] {
  return offers.map(({ label, lastsMs, coverage: { scope, within } }) =>
    field(`Grant for ${formatDuration(lastsMs)}`, shown(scope === "project" ? `${label} (${within})` : label)),
  );
}
