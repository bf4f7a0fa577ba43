import { clip } from "../../base/visible.ts";
import type { Block, TextFile } from "../../channel/index.ts";
import type { Approval } from "../../model/approval.ts";
import { headlineOf, namesOf } from "../../model/headline.ts";
import { ALWAYS_LABEL } from "../../model/request-entries.ts";
import { field, text as note } from "./blocks.ts";
import { type Layout, leavesRoom, type Platform, questionCount } from "./card.ts";
import {
  type Content,
  contentOf,
  fieldBlocks,
  type Section,
  subjectBlocks,
  summaryOf,
  wholeText,
  withoutRepeats,
} from "./content.ts";
import { contextFields } from "./context.ts";
import { isFromFirstRelease, leftRoom } from "./first-release.ts";
import { codeBlock, split } from "./parts.ts";

export interface LayoutOptions {
  /** False to use parts although the platform takes files, as when it has refused one. */
  files?: boolean;
  /** `server.publicUrl`. */
  publicUrl?: string | undefined;
}

/** What needs more parts than this goes as a file, where it can. */
const PARTS_BEFORE_FILE = 2;
/** How long each value of the context may be, tried in turn. */
const CONTEXT_LENGTHS = [300, 60];
const BEGINNING = { lines: 12, characters: 600 };
const FILES_LISTED = 5;
/** If lines are longer than this on average, their number says little about a file's size. */
const LONG_LINE = 200;

const ESCAPES = note("⚠️ It holds invisible characters, shown as \\u{…}.");
const MASKS = note("Likely secrets are hidden here. The console shows them.");

const warningsOf = ({ hasEscapes, hasMasks }: Content): Block[] => [
  ...(hasEscapes ? [ESCAPES] : []),
  ...(hasMasks ? [MASKS] : []),
];

/** What there is to put on a card, and whether a body would fit it. */
interface Draft {
  content: Content;
  headline?: Layout["headline"];
  /** The context, fullest first. */
  contexts: Block[][];
  fits(body: Block[]): boolean;
}

function draftOf(approval: Approval, platform: Platform): Draft {
  const { request } = approval;
  const content = contentOf(request);
  if (isFromFirstRelease(approval))
    return { content, contexts: [[]], fits: (body) => leftRoom(approval, body, platform) };

  const headline = platform.capabilities?.headline
    ? { open: headlineOf(approval), ended: headlineOf(approval, { ended: true }) }
    : undefined;
  return {
    content: withoutRepeats(content, request, headline ? namesOf(request).agent : ""),
    headline,
    contexts: CONTEXT_LENGTHS.map((length) => contextFields(approval, headline !== undefined, length)),
    fits: (body) => leavesRoom(approval, { parts: [], headline, body, readable: true }, platform),
  };
}

/** The first files with their counts. */
function fileList({ diffs }: Content): Block[] {
  const others = diffs.length - FILES_LISTED;
  return [
    ...diffs.slice(0, FILES_LISTED).map(({ label, path }) => field(label, clip(path, 120))),
    ...(others > 0 ? [note(`And ${others} more ${others === 1 ? "file" : "files"}.`)] : []),
  ];
}

function beginningOf(content: Content): Block[] {
  const [first, second] = content.diffs;
  const text = first && !second ? first.hunks : wholeText(content, []);
  const lines = clip(text, BEGINNING.characters).split("\n", BEGINNING.lines).join("\n");
  return [...fileList(content), ...(lines ? [codeBlock(lines, first !== undefined)] : [])];
}

const tooLongNote = (shortId: string): Block =>
  note(
    `It is too long to read here, so it can only be denied here. To read and allow it, use the console or run: countersign approvals show ${shortId}`,
  );

function attachedNote({ text }: TextFile): Block {
  const lines = text.split("\n").length;
  const [count, unit] = text.length > LONG_LINE * lines || lines === 1 ? [text.length, "characters"] : [lines, "lines"];
  const size = `${count.toLocaleString("en")} ${unit}`;
  return note(`📎 This is only the beginning. The rest is attached above: ${size} in all.`);
}

/**
 * Puts the whole request on the card if it fits, or else in a file or in parts ahead of the card. If it needs too many
 * parts, it is marked unreadable.
 */
function layOutRequest(approval: Approval, platform: Platform, maxFileBytes: number): Layout {
  const { shortId, request } = approval;
  const { content, headline, contexts, fits } = draftOf(approval, platform);
  const { diffs, fields } = content;
  const warning = warningsOf(content);
  const layout = (body: Block[], more?: Partial<Layout>): Layout => ({
    parts: [],
    headline,
    body,
    readable: true,
    ...more,
  });

  const subject = subjectBlocks(content);
  const whole = contexts.map((context) => [...subject, ...context, ...fieldBlocks(fields), ...warning]).find(fits);
  if (whole) return layout(whole);

  // From here on the card is measured with the longest of its notes. The fields stay on it if they can.
  const start = [field("Starts with", summaryOf(request))];
  const tooLong = tooLongNote(shortId);
  const hasRoom = (lead: Block[], rest: Block[]): boolean => fits([...lead, tooLong, ...rest]);
  const tails = (kept: Block[]): Block[][] => [...contexts, []].map((context) => [...context, ...kept, ...warning]);
  const withFields = tails(fieldBlocks(fields)).find((tail) => hasRoom(start, tail));
  const tail = withFields ?? tails([]).find((tail) => hasRoom(start, tail)) ?? warning;
  const body = (lead: Block[], words: Block): Block[] => [
    ...(lead.length > 0 && hasRoom(lead, tail) ? lead : start),
    words,
    ...tail,
  ];

  const text = wholeText(content, withFields ? [] : fields);
  const parts = split(shortId, text, diffs.length > 0, platform);
  if ((!parts || parts.length > PARTS_BEFORE_FILE) && Buffer.byteLength(text) <= maxFileBytes) {
    const file = { name: `request-${shortId}.${diffs.length > 0 ? "diff" : "txt"}`, text };
    return layout(body(beginningOf(content), attachedNote(file)), { file });
  }
  if (!parts) return layout(body(fileList(content), tooLong), { readable: false });

  const above = parts.length === 1 ? "the part above" : `the ${parts.length} parts above`;
  return layout(body(fileList(content), note(`The whole of it is in ${above}.`)), { parts });
}

/** The grants on offer, or a question's buttons, get whatever room the request leaves. */
function withOffers(approval: Approval, layout: Layout, platform: Platform): Layout {
  const hasOffers = layout.readable && (approval.offers ?? []).length + questionCount(approval) > 0;
  const offering = { ...layout, showsOffers: true };
  return hasOffers && leavesRoom(approval, offering, platform) ? offering : layout;
}

/**
 * A notification holds the whole request, or can only be denied. Before it comes to that, Always goes, with its line.
 * What room is left goes to the first line of context, then to the offers, and then to each further line that fits.
 */
function layOutNotification(approval: Approval, platform: Platform): Layout {
  const { content, headline, contexts, fits } = draftOf(approval, platform);
  const fields = content.fields.filter(({ label }) => label !== ALWAYS_LABEL);
  const bodyWith = (shown: Section[]): Block[] => [
    ...subjectBlocks(content),
    ...fieldBlocks(shown),
    ...warningsOf(content),
  ];
  const [whole, forOnce] = [bodyWith(content.fields), bodyWith(fields)];
  const hidesAlways = !fits(whole);
  const readable = !hidesAlways || (approval.offered.includes("allow-once") && fits(forOnce));
  const start = [field("Starts with", summaryOf(approval.request)), tooLongNote(approval.shortId)];
  const body = !readable ? start : hidesAlways ? forOnce : whole;

  const withLine = (layout: Layout, line: Block): Layout => {
    const longer = { ...layout, body: [...layout.body, line] };
    return leavesRoom(approval, longer, platform) ? longer : layout;
  };
  const lines = [...(readable ? [] : fieldBlocks(fields)), ...(contexts.at(-1) ?? [])];
  const least = lines.slice(0, 1).reduce(withLine, { parts: [], headline, body, readable, hidesAlways });
  return lines.slice(1).reduce(withLine, withOffers(approval, least, platform));
}

/** Whether the card itself does not hold the whole request. */
export const isLong = ({ parts, file, readable }: Layout): boolean =>
  parts.length > 0 || file !== undefined || !readable;

/** The latest layouts of long requests, which each post, edit and answer would otherwise make again. */
const recent = new WeakMap<Platform, Map<string, Layout>>();
const RECENT_LAYOUTS = 16;

/** The same for an approval in any state. The link to the console takes no part in it, since a reload may change that. */
export function layOut(
  approval: Approval,
  platform: Platform,
  { files = true, publicUrl }: LayoutOptions = {},
): Layout {
  const maxFileBytes = (files && !isFromFirstRelease(approval) && platform.capabilities?.files?.maxBytes) || -1;
  const known = recent.get(platform) ?? new Map<string, Layout>();
  const key = `${approval.id} ${maxFileBytes}`;
  const isNotification = platform.capabilities?.notifications !== undefined;
  const layout =
    known.get(key) ??
    (isNotification
      ? layOutNotification(approval, platform)
      : withOffers(approval, layOutRequest(approval, platform, maxFileBytes), platform));
  if (!isLong(layout) && !isNotification) return layout;

  known.delete(key);
  recent.set(platform, new Map([...known, [key, layout] as const].slice(-RECENT_LAYOUTS)));
  return publicUrl && !layout.file
    ? { ...layout, link: new URL(`${publicUrl}/#/history/${approval.id}`).href }
    : layout;
}
