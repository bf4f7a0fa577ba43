import { type ReactNode, useId, useRef, useState } from "react";
import { visibleLine } from "../../../base/visible.ts";
import type { Always } from "../../../policy/remote/types.ts";
import type { RemoteView } from "../../../server/console/protocol.ts";
import { call } from "../../data/api.ts";
import { useAction } from "../../data/use-action.ts";
import { Badge } from "../../parts/badge.tsx";
import { Failure } from "../../parts/callout.tsx";
import { type Fact, Facts } from "../../parts/facts.tsx";
import { Ago, fullTime } from "../../parts/time.tsx";
import { Code, VisibleText } from "../../parts/visible-text.tsx";
import { useHost } from "./host.ts";

function Given({ approval }: Always): ReactNode {
  if (!approval) return "No record here matches it, so it is not known who gave it.";
  return (
    <>
      Given by <VisibleText text={approval.names.join(" and ")} />,{" "}
      <a href={`#/history/${approval.id}`}>{fullTime(approval.at)}</a>
    </>
  );
}

function About(always: Always): ReactNode {
  const { type, subject, agentId, cwd, job, lastUsedAt, expiresAt } = always;
  const facts: Fact[] = [
    ["Agent", <Code key="agent" text={agentId} />],
    ["Cron job", job && <Code text={job} />],
    ["Folder", cwd && <Code text={cwd} />],
    ["Last used", lastUsedAt && <Ago at={lastUsedAt} />],
    ["Ends", expiresAt && fullTime(expiresAt)],
  ];
  return (
    <div>
      <p className="title">
        <Code text={subject} /> {type === "tool" && <Badge tone="plain">Tool</Badge>}
      </p>
      <Facts inline facts={facts} />
      <p className="muted">
        <Given {...always} />
      </p>
    </div>
  );
}

/** A revoked row stays until the page is left, so that no other row's button moves under the pointer. */
export function AlwaysPanel({ always, editable }: RemoteView): ReactNode {
  const host = useHost();
  const headingId = useId();
  const [revoked, setRevoked] = useState<string[]>([]);
  const { error, isBusy, run } = useAction();
  const seen = useRef(new Map<string, Always>()).current;
  for (const each of always) seen.set(each.id, each);
  const hasEnded = (id: string): boolean => revoked.includes(id) || !always.some((each) => each.id === id);
  const revoke = async (id: string): Promise<void> => {
    await call("DELETE", `v1/hosts/always/${encodeURIComponent(id)}${host}`);
    setRevoked((earlier) => [...earlier, id]);
  };
  return (
    <section className="panel" aria-labelledby={headingId}>
      <div>
        <h2 id={headingId}>Always</h2>
        <p className="muted">
          What runs unasked because someone answered Always. {seen.size > 0 ? "Revoking acts at once." : "None yet."}
        </p>
      </div>
      <Failure error={error} />
      <ul className="items">
        {[...seen].map(([id, each]) => {
          const verb = hasEnded(id) ? "Revoked" : "Revoke";
          return (
            <li key={id} className={hasEnded(id) ? "removed" : undefined}>
              <About {...each} />
              {editable && (
                <button
                  type="button"
                  className="danger"
                  aria-label={`${verb} ${visibleLine(each.subject)}`}
                  aria-disabled={isBusy || hasEnded(id)}
                  onClick={() => hasEnded(id) || run(() => revoke(id))}
                >
                  {verb}
                </button>
              )}
            </li>
          );
        })}
      </ul>
    </section>
  );
}
