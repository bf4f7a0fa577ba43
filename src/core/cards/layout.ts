import { safeCut } from "../../base/visible.ts";
import type { Block, Message } from "../../channel/index.ts";
import type { Approval } from "../../model/approval.ts";
import { text as note } from "./blocks.ts";
import { type Layout, leavesRoom, type Platform } from "./card.ts";
import { blocksOf, contentOf, type Section, summaryOf } from "./content.ts";

const MAX_PARTS = 5;

const ESCAPES = note("⚠️ It holds invisible characters, shown as \\u{…}.");
const MASKS = note("Likely secrets are hidden here. The console shows them.");

function part(shortId: string, number: number, count: number, text: string): Message {
  return {
    blocks: [
      { type: "heading", text: `Part ${number} of ${count} for ${shortId}` },
      { type: "code", text },
    ],
    actions: [],
  };
}

function longestPrefix(text: string, fits: (piece: string) => boolean): string {
  if (fits(text)) return text;
  let [low, high] = [0, text.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (fits(text.slice(0, safeCut(text, middle)))) low = middle;
    else high = middle;
  }
  return text.slice(0, safeCut(text, low));
}

/** Undefined if it takes more parts than anyone would read. */
function split(shortId: string, sections: Section[], platform: Platform): Message[] | undefined {
  let rest = sections.map(({ label, text }) => (sections.length > 1 ? `${label}:\n${text}` : text)).join("\n\n");
  const pieces: string[] = [];
  while (rest && pieces.length < MAX_PARTS) {
    const piece = longestPrefix(rest, (text) => platform.fits(part(shortId, MAX_PARTS, MAX_PARTS, text)));
    pieces.push(piece);
    rest = rest.slice(piece.length);
  }
  return rest ? undefined : pieces.map((piece, index) => part(shortId, index + 1, pieces.length, piece));
}

/**
 * Puts the whole request on the card if it fits, or else in parts ahead of the card. If it needs too many parts, it is
 * marked unreadable.
 */
function layOutRequest(approval: Approval, platform: Platform): Layout {
  const { shortId } = approval;
  const { texts, fields, hasEscapes, hasMasks } = contentOf(approval.request);
  const warning = [...(hasEscapes ? [ESCAPES] : []), ...(hasMasks ? [MASKS] : [])];

  const whole = [...blocksOf({ texts, fields }), ...warning];
  if (leavesRoom(approval, whole, platform)) return { parts: [], body: whole, readable: true };

  const start: Block = { type: "field", label: "Starts with", text: summaryOf(approval.request) };
  const tooLong = note(
    `It is too long to read here, so it can only be denied here. To read and allow it, use the console or run: countersign approvals show ${shortId}`,
  );
  const around = (words: Block, kept: Section[]): Block[] => [
    start,
    words,
    ...blocksOf({ texts: [], fields: kept }),
    ...warning,
  ];
  const kept = leavesRoom(approval, around(tooLong, fields), platform) ? fields : [];
  const parts = split(shortId, kept === fields ? texts : [...texts, ...fields], platform);
  if (!parts) return { parts: [], body: around(tooLong, kept), readable: false };

  const above = parts.length === 1 ? "the part above" : `the ${parts.length} parts above`;
  return { parts, body: around(note(`The whole of it is in ${above}.`), kept), readable: true };
}

/** The grants on offer get whatever room the request leaves. */
export function layOut(approval: Approval, platform: Platform): Layout {
  const layout = layOutRequest(approval, platform);
  const hasOffers = layout.readable && (approval.offers ?? []).length > 0;
  return hasOffers && leavesRoom(approval, layout.body, platform, true) ? { ...layout, showsOffers: true } : layout;
}
