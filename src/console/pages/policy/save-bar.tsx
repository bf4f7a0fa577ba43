import type { MouseEvent, ReactNode } from "react";
import { Callout } from "../../parts/callout.tsx";
import { countChanges } from "./draft.ts";
import { discard, type EditorState, save } from "./editor.ts";
import { useHost } from "./host.ts";
import { titleOf } from "./names.ts";

function statusOf({ drafts, isSaving, notice }: EditorState): string {
  if (isSaving) return "Saving…";
  const saved = notice?.tone === "good" ? notice.text : undefined;
  if (drafts.size === 0) return saved ?? "No unsaved changes";
  const count = [...drafts.values()].reduce((sum, draft) => sum + countChanges(draft), 0);
  const changes = `${count} unsaved ${count === 1 ? "change" : "changes"}`;
  const where = [...drafts.keys()].map(titleOf).join(", ");
  return saved ? `${changes} in ${where}, made since the save` : `${changes} in ${where}`;
}

/** Its buttons stay when there is nothing to save, so that they keep the focus. */
export function SaveBar({ state }: { state: EditorState }): ReactNode {
  const { drafts, isSaving, notice } = state;
  const isIdle = isSaving || drafts.size === 0;
  const host = useHost();
  // The second half of a double click must not save over a conflict that the first half has just found.
  const saveOnce = ({ detail }: MouseEvent): void => {
    if (detail < 2) void save(host);
  };
  const warnings = (notice?.tone === "good" && state.view?.remote?.warnings) || [];
  return (
    <div className={drafts.size > 0 || isSaving || notice ? "panel save-bar active" : "panel save-bar"}>
      {notice && notice.tone !== "good" && (
        <Callout tone={notice.tone} isAlert>
          <p className="lines">{notice.text}</p>
        </Callout>
      )}
      {warnings.map((warning) => (
        <Callout key={warning} tone="warn" isAlert>
          <p>{warning}</p>
        </Callout>
      ))}
      <div className="buttons">
        <p aria-live="polite">{statusOf(state)}</p>
        <button type="button" className="quiet" aria-disabled={isIdle} onClick={() => discard(host)}>
          Discard
        </button>
        <button type="button" className="primary" aria-disabled={isIdle} onClick={saveOnce}>
          Save
        </button>
      </div>
    </div>
  );
}
