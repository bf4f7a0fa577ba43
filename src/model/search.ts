import { visibleLine } from "../base/visible.ts";
import type { ApprovalRecord, Vote } from "./api.ts";
import { contextEntriesOf } from "./context-entries.ts";
import { entriesOf } from "./request-entries.ts";

// The server and the console's inbox both search with this file, so that they agree.

type Parts = "id" | "shortId" | "request" | "source" | "rule" | "reason" | "decidedBy" | "run";

export interface Searchable extends Pick<ApprovalRecord, Parts> {
  votes: Pick<Vote, "person" | "actor" | "answers">[];
}

/** The values that a request's page shows, without their labels. */
function textsOf(approval: Searchable): (string | null | undefined)[] {
  const { id, shortId, request, source, rule, reason, decidedBy, votes, run } = approval;
  const { changes = [], questions = [] } = request.kind === "plugin" ? request : {};
  const { texts, fields } = entriesOf(request);
  return [
    ...[...texts, ...fields, ...contextEntriesOf(request)].map(([, text]) => text),
    request.purpose,
    ...changes.flatMap(({ path, diff }) => [path, diff]),
    ...questions.flatMap(({ text, options }) => [
      text,
      ...options.flatMap(({ label, description }) => [label, description]),
    ]),
    id,
    shortId,
    request.sessionKey,
    source && `${source.name} ${source.id}`,
    rule?.name,
    reason,
    decidedBy?.name,
    decidedBy?.id,
    ...votes.flatMap(({ person, actor, answers = [] }) => [
      person,
      actor.name,
      actor.id,
      ...answers.map(({ text }) => text),
    ]),
    run?.state === "refused" ? run.reason : undefined,
  ];
}

/**
 * Removes differences of letter case, Unicode encoding and spacing. Going through both cases makes ß, ẞ and ss equal,
 * and both forms of sigma. Turkish pairs İ with i, which JavaScript's case mapping does not.
 */
function fold(text: string): string {
  const upper = text.normalize("NFKD").toLowerCase().toUpperCase().normalize("NFC");
  return upper.replaceAll("İ", "I").replace(/\s{2,}|[^\S ]/g, " ");
}

/** Gives a test for whether one of an approval's values contains this text. */
export function searchFor(text: string): (approval: Searchable) => boolean {
  const wanted = fold(text);
  const contains = (value: string): boolean => fold(value).includes(wanted);
  // A hidden character is shown as an escape, so people search for the escape.
  const hasEscape = wanted.includes("\\U{");
  return (approval) =>
    textsOf(approval).some((value) => value && (contains(value) || (hasEscape && contains(visibleLine(value)))));
}
