import { type ReactNode, useState } from "react";
import type { Exclusion } from "../../core/routing/route.ts";
import type { ApprovalRecord, DeliveryRecord } from "../../model/api.ts";
import { useLoad } from "../data/use-load.ts";
import type { Tone } from "../parts/badge.tsx";
import { CauseAndFix } from "../parts/cause-and-fix.tsx";
import { Destination, Exclusions } from "../parts/destination.tsx";
import { Icon, type IconName } from "../parts/icon.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { fullTime } from "../parts/time.tsx";

const ROLES: Readonly<Record<DeliveryRecord["role"], string>> = {
  card: "Card",
  notice: "Notice",
  reminder: "Reminder",
};

const STATES: Readonly<Record<DeliveryRecord["state"], [words: string, icon: IconName, tone: Tone]>> = {
  queued: ["on its way to", "clock", "warn"],
  posted: ["posted to", "check", "good"],
  closed: ["delivered to", "check", "good"],
  failed: ["failed for", "alert", "bad"],
  skipped: ["no longer needed for", "dash", "plain"],
  duplicate: ["already in the same chat as", "dash", "plain"],
};

export function DeliveryList({ deliveries }: { deliveries: DeliveryRecord[] }): ReactNode {
  return (
    <ul className="deliveries">
      {deliveries.map(({ role, channel, accountId, to, threadId, because, state, error, delayedUntil }, index) => {
        const [words, icon, tone] = STATES[state];
        return (
          <li key={index} className={tone}>
            <Icon name={icon} />
            <div>
              <p>
                {ROLES[role]} {delayedUntil ? `delayed until ${fullTime(delayedUntil)} for` : words}{" "}
                <Destination account={`${channel}/${accountId}`} to={to} threadId={threadId} />{" "}
                <span className="because">{because}</span>
              </p>
              {error && <CauseAndFix {...error} />}
            </div>
          </li>
        );
      })}
    </ul>
  );
}

function UnusedRoutes({ id }: { id: string }): ReactNode {
  return (
    <Loaded load={useLoad<Exclusion[]>(`console/approvals/${id}/excluded`)}>
      {(excluded) => (
        <>
          <p className="muted">
            Under the config now in force{excluded.length > 0 ? ":" : ", no route excludes this request."}
          </p>
          <Exclusions excluded={excluded} />
        </>
      )}
    </Loaded>
  );
}

function WhyNot({ record: { id, deliveries } }: { record: ApprovalRecord }): ReactNode {
  const [isOpen, setOpen] = useState(deliveries.length === 0);
  return (
    <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{deliveries.length > 0 ? "Why not elsewhere?" : "No card was sent. Why?"}</summary>
      {isOpen && <UnusedRoutes id={id} />}
    </details>
  );
}

/** Where each card went, and why none went elsewhere. */
export function Deliveries({ record }: { record: ApprovalRecord }): ReactNode {
  if (record.coveredBy?.length) return <footer className="muted">It was answered at once, so no card was sent.</footer>;
  return (
    <footer>
      {record.deliveries.length > 0 && <DeliveryList deliveries={record.deliveries} />}
      <WhyNot record={record} />
    </footer>
  );
}

/** Such as "1 card failed, 2 posted". The worst comes first, since a narrow screen may cut the line. */
function countCards(deliveries: DeliveryRecord[]): [text: string, tone: Tone] {
  const count = (...states: DeliveryRecord["state"][]): number =>
    deliveries.filter(({ role, state }) => role === "card" && states.includes(state)).length;
  const delayed = deliveries.filter(({ delayedUntil }) => delayedUntil).length;
  const counts: [number, string, Tone][] = [
    [count("failed"), "failed", "bad"],
    [count("queued") - delayed, "on the way", "warn"],
    [delayed, "delayed", "plain"],
    [count("posted", "closed"), "posted", "plain"],
  ];
  const [first, ...rest] = counts.filter(([number]) => number > 0);
  if (!first) return ["No card was sent", "plain"];
  const [number, words, tone] = first;
  const others = rest.map(([number, words]) => `, ${number} ${words}`).join("");
  return [`${number} ${number === 1 ? "card" : "cards"} ${words}${others}`, tone];
}

/** The deliveries on one line. It opens into a box of fixed height, so that a new delivery moves no card below. */
export function DeliverySummary({ record, children }: { record: ApprovalRecord; children: ReactNode }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const [text, tone] = countCards(record.deliveries);
  return (
    <footer>
      <details className="delivery-summary" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary className={tone}>{text}</summary>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a box that scrolls must be reachable by keyboard */}
        <div tabIndex={0}>
          {record.deliveries.length > 0 && <DeliveryList deliveries={record.deliveries} />}
          {isOpen && <UnusedRoutes id={record.id} />}
        </div>
      </details>
      {children}
    </footer>
  );
}
