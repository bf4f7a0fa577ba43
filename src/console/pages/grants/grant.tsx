import { type ReactNode, useId } from "react";
import { formatDuration } from "../../../base/duration.ts";
import { describeActor } from "../../../core/cards/wording.ts";
import type { GrantRecord } from "../../../model/api.ts";
import { reachOf } from "../../../model/grant-entries.ts";
import type { GrantScope, GrantType } from "../../../model/terms.ts";
import { call } from "../../data/api.ts";
import { useNow } from "../../data/clock.ts";
import { useSession } from "../../data/session.ts";
import { useAction } from "../../data/use-action.ts";
import { Badge, type Tone } from "../../parts/badge.tsx";
import { Failure } from "../../parts/callout.tsx";
import { type Fact, Facts } from "../../parts/facts.tsx";
import { Ago, fullTime } from "../../parts/time.tsx";
import { Code, VisibleText } from "../../parts/visible-text.tsx";
import type { Row } from "./use-rows.ts";

const BADGES: Readonly<Record<GrantScope | Exclude<GrantType, "allow">, [label: string, tone: Tone]>> = {
  session: ["Session", "good"],
  project: ["Project", "good"],
  "allow-all": ["Override: allows all", "warn"],
  "deny-all": ["Override: denies all", "bad"],
};

function Use({ uses, lastUsedAt }: GrantRecord): ReactNode {
  if (!lastUsedAt) return "Never used";
  return (
    <>
      Used {uses === 1 ? "once," : `${uses.toLocaleString()} times, last`} <Ago at={lastUsedAt} />
    </>
  );
}

function End({ grant: { expiresAt }, hasEnded }: Row): ReactNode {
  const leftMs = Date.parse(expiresAt) - useNow();
  if (hasEnded) return "No longer in force";
  return (
    <time dateTime={expiresAt} title={fullTime(expiresAt)}>
      Ends in {formatDuration(leftMs)}
    </time>
  );
}

/** What changes while the page is open has a line of its own, so that the panel keeps its height. */
export function GrantPanel({ grant, hasEnded, onEnded }: Row & { onEnded(): void }): ReactNode {
  const { id, label, type, scope, givenBy, createdAt, approvalId } = grant;
  const { mayDecide, isAdmin } = useSession();
  // Ending a denial lets more run.
  const mayRevoke = type === "deny-all" ? isAdmin : mayDecide;
  const { isBusy, error, run } = useAction();
  const heading = useId();
  const [badge, tone] = hasEnded ? (["Ended", "plain"] as const) : BADGES[type === "allow" ? scope : type];
  const revoke = (): void => {
    if (!hasEnded) run(() => call("DELETE", `v1/grants/${encodeURIComponent(id)}`).then(onEnded));
  };
  return (
    <article className={hasEnded ? "panel grant ended" : "panel grant"} aria-labelledby={heading}>
      <div className="about">
        <p className="one-line" aria-live="polite">
          <Badge tone={tone}>{badge}</Badge> <span className="id">{id}</span>
        </p>
        <h2 id={heading} className="lines">
          <VisibleText text={label} />
        </h2>
        <Facts inline facts={reachOf(grant).map(([name, text]): Fact => [name, text && <Code text={text} />])} />
        <p className="muted">
          Given by {describeActor(givenBy)}, <a href={`#/history/${approvalId}`}>{fullTime(createdAt)}</a>
        </p>
      </div>
      <footer>
        <div>
          <p className="one-line">
            <Use {...grant} />
          </p>
          <p className="one-line muted">
            <End grant={grant} hasEnded={hasEnded} />
          </p>
        </div>
        {mayRevoke && (
          <button
            type="button"
            className="danger"
            aria-describedby={heading}
            aria-disabled={hasEnded || isBusy}
            onClick={revoke}
          >
            Revoke
          </button>
        )}
        {mayDecide && !mayRevoke && <p className="muted">Only an admin can end it.</p>}
      </footer>
      {!hasEnded && <Failure error={error} />}
    </article>
  );
}
