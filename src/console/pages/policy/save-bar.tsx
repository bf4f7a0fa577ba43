import type { ReactNode } from "react";
import { ApiError } from "../../../client/errors.ts";
import type { PolicyView } from "../../../server/console/protocol.ts";
import { call } from "../../data/api.ts";
import { toast } from "../../data/toast.ts";
import { useAction } from "../../data/use-action.ts";
import { Failure } from "../../parts/callout.tsx";
import { countChanges, type Editing, editOf, UNTOUCHED } from "./draft.ts";

const STALE =
  "Nothing was saved: the policy has changed since you opened it. " +
  "This page now shows that change, with yours on top. Check it, and save again.";

export function SaveBar(props: Editing & { hash: string; onView(view: PolicyView): void }): ReactNode {
  const { scope, draft, hash, onChange, onView } = props;
  const { isBusy, error, run, clear } = useAction();
  const count = countChanges(scope, draft);

  const save = async (): Promise<void> => {
    try {
      onView(await call("PUT", "console/policy", editOf(scope, draft, hash)));
    } catch (error) {
      if (!(error instanceof ApiError && error.problem.code === "stale")) throw error;
      onView(await call("GET", "console/policy"));
      throw new Error(STALE);
    }
    onChange(UNTOUCHED);
    toast({ tone: "good", text: "The policy is saved." });
  };
  const discard = (): void => {
    clear();
    onChange(UNTOUCHED);
  };

  if (count === 0) return null;
  return (
    <div className="panel save-bar">
      <Failure error={error} />
      <div className="buttons">
        <p>{count === 1 ? "1 unsaved change" : `${count} unsaved changes`}</p>
        <button type="button" className="quiet" onClick={discard}>
          Discard
        </button>
        <button type="button" className="primary" aria-disabled={isBusy} onClick={() => run(save)}>
          Save
        </button>
      </div>
    </div>
  );
}
