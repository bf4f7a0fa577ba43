import { type ReactNode, useRef, useState } from "react";
import type { GrantList, GrantRecord } from "../../../model/api.ts";
import { call } from "../../data/api.ts";
import { useAction } from "../../data/use-action.ts";
import { Callout, Failure } from "../../parts/callout.tsx";

interface RevokeAllProps {
  inForce: GrantRecord[];
  onEnded(grants: GrantRecord[]): void;
}

/** It takes two presses, on different buttons, since a grant cannot be put back. */
export function RevokeAll({ inForce, onEnded }: RevokeAllProps): ReactNode {
  const [isAsking, setAsking] = useState(false);
  const opener = useRef<HTMLButtonElement>(null);
  const { error, run } = useAction();
  const isIdle = inForce.every(({ type }) => type === "deny-all");
  const revoke = async (): Promise<void> => {
    onEnded((await call<GrantList>("DELETE", "v1/grants")).items);
    // The button that has the focus is about to go.
    opener.current?.focus({ preventScroll: true });
    setAsking(false);
  };
  const confirm = (
    <button type="button" className="danger" onClick={() => run(revoke)}>
      Revoke them
    </button>
  );
  return (
    <div className="stack revoke-all">
      <button
        ref={opener}
        type="button"
        aria-expanded={isAsking}
        aria-disabled={isIdle}
        onClick={() => setAsking(!isAsking && !isIdle)}
      >
        Revoke all…
      </button>
      {isAsking && (
        <Callout tone="warn" action={confirm}>
          This ends every grant and override that allows, so their requests ask again. A denied session stays denied.
        </Callout>
      )}
      <Failure error={error} />
    </div>
  );
}
