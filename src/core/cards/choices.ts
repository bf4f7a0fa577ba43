import { formatDuration } from "../../base/duration.ts";
import { mask } from "../../base/mask.ts";
import { clip, visibleLine } from "../../base/visible.ts";
import type { Block, Capabilities, Choice } from "../../channel/index.ts";
import type { Approval, FinalAnswer } from "../../model/approval.ts";
import { SCOPE_WORDS } from "../../model/grant.ts";
import { field } from "./blocks.ts";
import { encodeToken } from "./token.ts";

/** What an answer asks for. */
export type Chosen = Pick<FinalAnswer, "decision" | "grant">;

interface CardChoice {
  label: string;
  /** The end of the label, which tells it from the others and so survives clipping. */
  ending: string;
  chosen: Chosen;
}

const shown = (text: string): string => visibleLine(mask(text));

/** A card's further buttons. A token or a reaction gives a place in this list, so it must never change for a record. */
export function choicesOf({ offers = [] }: Approval): CardChoice[] {
  return offers.map(({ id, label }) => ({
    label: shown(label),
    ending: ` ${SCOPE_WORDS[id]}`,
    chosen: { decision: "allow-once", grant: id },
  }));
}

function clipLabel({ label, ending }: CardChoice, length: number): string {
  if (label.length <= length) return label;
  if (length <= ending.length + 1) return clip(ending.trim().split(" ").at(-1) ?? "", length);
  return clip(label.slice(0, -ending.length), length - ending.length) + ending;
}

/** As many of the choices as the platform shows. */
export function buttonsOf(approval: Approval, { choices: limits }: Capabilities = {}): Choice[] {
  if (!limits) return [];
  return choicesOf(approval)
    .slice(0, limits.count)
    .map((each, choice) => ({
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
