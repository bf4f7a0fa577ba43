import type { ReactNode } from "react";
import { formatDuration } from "../../../base/duration.ts";
import type { NextTry } from "../../../model/api.ts";
import { call } from "../../data/api.ts";
import { useNow } from "../../data/clock.ts";
import { useSession } from "../../data/session.ts";
import { useAction } from "../../data/use-action.ts";
import { Failure } from "../../parts/callout.tsx";

const WHY_WAIT: Readonly<Record<NonNullable<NextTry["mustWait"]>, string>> = {
  "rate-limited": "The platform asked for this wait.",
  "tried-too-often": "Try now is paused after repeated use, because platforms limit logins.",
};

interface NextTryProps {
  name: string;
  /** Absent while a try is under way. */
  next: NextTry | undefined;
  onAsked(): void;
}

export function NextTryRow({ name, next, onAsked }: NextTryProps): ReactNode {
  const { isAdmin } = useSession();
  const { isBusy, error, run } = useAction();
  const leftMs = (next ? Date.parse(next.at) : 0) - useNow();
  const mayTry = next?.mustWait === null;
  const tryNow = (): void => {
    if (!mayTry) return;
    run(() => call<void>("POST", "console/try-now", { name, at: next.at }).then(onAsked));
  };
  return (
    <>
      <div className="next-try">
        <p>
          {next && leftMs > 0 ? (
            <>
              Next try at <time dateTime={next.at}>{new Date(next.at).toLocaleTimeString()}</time>, in{" "}
              {formatDuration(leftMs)}. {next.mustWait && WHY_WAIT[next.mustWait]}
            </>
          ) : (
            "Trying to connect…"
          )}
        </p>
        {isAdmin && (
          <button type="button" aria-disabled={isBusy || !mayTry} onClick={tryNow}>
            Try now
          </button>
        )}
      </div>
      <Failure error={error} />
    </>
  );
}
