import { memo, type ReactNode } from "react";
import { visible } from "../../base/visible.ts";
import { contextEntriesOf } from "../../model/context-entries.ts";
import { hasStockTitle, titleRepeatsQuestion } from "../../model/headline.ts";
import { questionsOf } from "../../model/question.ts";
import type { ApprovalRequest, PluginRequest } from "../../model/request.ts";
import { type Entry, entriesOf } from "../../model/request-entries.ts";
import { Callout } from "../parts/callout.tsx";
import { type Fact, Facts } from "../parts/facts.tsx";
import { Code, VisibleText } from "../parts/visible-text.tsx";
import { Change } from "./change.tsx";
import { Command } from "./command.tsx";

const FOLD_PAST = { characters: 1500, lines: 20 };
/** More than a folded card has room for. An inbox may hold many requests of 1 MiB, so the rest is not drawn. */
const FOLDED_CHARACTERS = 3000;
const FOLDED_CHANGES = 6;

const fieldsOf = (request: ApprovalRequest): Entry[] => [...entriesOf(request).fields, ...contextEntriesOf(request)];

/** Questions are not part of it, since they are never folded. */
function wholeText(request: ApprovalRequest): string {
  const fields = fieldsOf(request);
  const texts =
    request.kind === "exec"
      ? [request.command]
      : [
          request.title,
          request.description,
          request.detail,
          ...(request.changes ?? []).flatMap(({ path, diff }) => [path, diff]),
        ];
  return [...texts, request.purpose, fields.flatMap(([, text]) => text || []).join(" ")].filter(Boolean).join("\n");
}

/** The size of a request that is long enough to start folded, such as "40 lines". Undefined for a shorter one. */
export function foldedSizeOf(request: ApprovalRequest): string | undefined {
  const text = wholeText(request);
  const lines = text.split("\n").length;
  if (lines > FOLD_PAST.lines) return `${lines.toLocaleString()} lines`;
  return text.length > FOLD_PAST.characters ? `${text.length.toLocaleString()} characters` : undefined;
}

function holdsHidden(request: ApprovalRequest): boolean {
  const asked = questionsOf(request).flatMap(({ text, options }) => [text, ...options.flatMap(Object.values)]);
  return [wholeText(request), ...asked].some((text) => visible(text) !== text);
}

function ToolCall({ request, isFolded }: { request: PluginRequest; isFolded: boolean }): ReactNode {
  const { title, description, detail, changes = [] } = request;
  const shown = (text: string): string => (isFolded ? text.slice(0, FOLDED_CHARACTERS) : text);
  return (
    <>
      {!hasStockTitle(request) && !titleRepeatsQuestion(request) && (
        <p className="title lines">
          <VisibleText text={title} multiline />
        </p>
      )}
      {description && (
        <p className="lines">
          <VisibleText text={description} multiline />
        </p>
      )}
      {changes.slice(0, isFolded ? FOLDED_CHANGES : undefined).map((change, index) => (
        <Change key={index} change={change} shown={shown(change.diff)} />
      ))}
      {detail && (
        <pre>
          <VisibleText text={shown(detail)} multiline />
        </pre>
      )}
    </>
  );
}

interface ContentProps {
  id: string;
  request: ApprovalRequest;
  isFolded: boolean;
}

function RequestContent({ id, request, isFolded }: ContentProps): ReactNode {
  const fact = ([label, text]: Entry): Fact => [label, text && <Code text={text} />];
  return (
    <div className={isFolded ? "content folded" : "content"}>
      {request.kind === "exec" ? (
        <Command id={id} text={request.command} />
      ) : (
        <ToolCall request={request} isFolded={isFolded} />
      )}
      {request.purpose && (
        <figure className="purpose">
          <figcaption>Purpose, in the agent's own words</figcaption>
          <blockquote className="lines">
            <VisibleText text={request.purpose} multiline />
          </blockquote>
        </figure>
      )}
      <Facts inline facts={fieldsOf({ ...request, warnings: [] }).map(fact)} />
      {[...new Set(request.warnings)].map((warning) => (
        <Callout key={warning} tone="warn">
          <VisibleText text={warning} />
        </Callout>
      ))}
      {!isFolded && holdsHidden(request) && (
        <Callout tone="warn">This request holds hidden characters. Each is shown as a marked escape.</Callout>
      )}
    </div>
  );
}

/** All that a card in chat shows of a request, with nothing masked or cut. A vote or a delivery does not redraw it. */
export const Content = memo(RequestContent);
