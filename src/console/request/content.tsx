import type { ReactNode } from "react";
import { visible } from "../../base/visible.ts";
import type { ApprovalRecord } from "../../model/api.ts";
import type { ApprovalRequest } from "../../model/request.ts";
import { type Entry, entriesOf } from "../../model/request-entries.ts";
import { Callout } from "../parts/callout.tsx";
import { type Fact, Facts } from "../parts/facts.tsx";
import { Code, VisibleText } from "../parts/visible-text.tsx";
import { Command } from "./command.tsx";

const FOLD_PAST = { characters: 1500, lines: 20 };

function wholeText(request: ApprovalRequest): string {
  const { texts, fields } = entriesOf(request);
  return [...texts, ...fields].flatMap(([, text]) => text || []).join("\n");
}

/** The size of a request that is long enough to start folded, such as "40 lines". Undefined for a shorter one. */
export function foldedSizeOf(request: ApprovalRequest): string | undefined {
  const text = wholeText(request);
  const lines = text.split("\n").length;
  if (lines > FOLD_PAST.lines) return `${lines.toLocaleString()} lines`;
  return text.length > FOLD_PAST.characters ? `${text.length.toLocaleString()} characters` : undefined;
}

function Texts({ id, request }: ApprovalRecord): ReactNode {
  if (request.kind === "exec") return <Command id={id} text={request.command} />;
  const { title, description, detail } = request;
  return (
    <>
      <p className="title lines">
        <VisibleText text={title} multiline />
      </p>
      {description && (
        <p className="lines">
          <VisibleText text={description} multiline />
        </p>
      )}
      {detail && (
        <pre>
          <VisibleText text={detail} multiline />
        </pre>
      )}
    </>
  );
}

/** All that a card in chat shows of a request, with nothing masked or cut. */
export function Content({ record }: { record: ApprovalRecord }): ReactNode {
  const { request } = record;
  const whole = wholeText(request);
  const fact = ([label, text]: Entry): Fact => [label, text && <Code text={text} />];
  return (
    <>
      <Texts {...record} />
      <Facts inline facts={entriesOf({ ...request, warnings: [] }).fields.map(fact)} />
      {[...new Set(request.warnings)].map((warning) => (
        <Callout key={warning} tone="warn">
          <VisibleText text={warning} />
        </Callout>
      ))}
      {visible(whole) !== whole && (
        <Callout tone="warn">This request holds hidden characters. Each is shown as a marked escape.</Callout>
      )}
    </>
  );
}
