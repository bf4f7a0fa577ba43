import type { ReactNode } from "react";
import { summarizeChange } from "../../model/changes.ts";
import type { FileChange } from "../../model/request.ts";
import type { ChangeType } from "../../model/terms.ts";
import { Badge, type Tone } from "../parts/badge.tsx";
import { Code } from "../parts/visible-text.tsx";
import { Diff } from "./diff.tsx";

const TYPES: Readonly<Record<ChangeType, [label: string, tone: Tone]>> = {
  edit: ["Edits", "plain"],
  create: ["New file", "good"],
  overwrite: ["Overwrites", "warn"],
  delete: ["Deletes", "bad"],
};

/** What a tool would do to one file. `shown` is its diff or, while the card is folded, the beginning of that. */
export function Change({ change, shown }: { change: FileChange; shown: string }): ReactNode {
  const { path, type, added, removed } = summarizeChange(change);
  const [label, tone] = TYPES[type];
  return (
    <figure className="change">
      <figcaption>
        <Badge tone={tone}>{label}</Badge>
        <Code text={path} />
        <span className="counts">
          <span className="good">+{added.toLocaleString()}</span>{" "}
          <span className="bad">−{removed.toLocaleString()}</span>
        </span>
      </figcaption>
      {shown && <Diff text={shown} />}
    </figure>
  );
}
