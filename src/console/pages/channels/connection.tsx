import type { ReactNode } from "react";
import type { ConnectionStatus } from "../../../model/api.ts";
import type { AccountView, ConnectionView } from "../../../server/console/protocol.ts";
import { useSession } from "../../data/session.ts";
import { Badge, type Tone } from "../../parts/badge.tsx";
import { Callout } from "../../parts/callout.tsx";
import { CauseAndFix } from "../../parts/cause-and-fix.tsx";
import { Facts } from "../../parts/facts.tsx";
import { Icon } from "../../parts/icon.tsx";
import { Ago, fullTime } from "../../parts/time.tsx";
import { Code } from "../../parts/visible-text.tsx";
import { NextTryRow } from "./next-try.tsx";
import { TestCard } from "./test-card.tsx";

const STATES: Readonly<Record<ConnectionStatus["state"], [label: string, tone: Tone]>> = {
  connected: ["Connected", "good"],
  connecting: ["Connecting", "warn"],
  failing: ["Failing", "bad"],
  standby: ["Standby", "plain"],
};

function approversIn({ key, ids }: AccountView["approvers"]["exec"]): ReactNode {
  return (
    <>
      {ids.length > 0 ? <Code text={ids.join(", ")} /> : "Nobody"} <span className="because">{key}</span>
    </>
  );
}

export function ConnectionPanel({ connection, refresh }: { connection: ConnectionView; refresh(): void }): ReactNode {
  const { name, title, state, since, lastError, nextTry, account } = connection;
  const { isAdmin } = useSession();
  const [label, tone] = STATES[state];
  return (
    <section className="panel" aria-label={name}>
      <header>
        <Icon name={account ? "chat" : "tool"} />
        <h2>
          {title} <span className="id">{name}</span>
        </h2>
        <Badge tone={tone}>{label}</Badge>
      </header>
      {lastError && (
        <Callout tone={state === "failing" ? "bad" : "plain"}>
          <p className="title">
            Last error, <Ago at={lastError.at} />
          </p>
          <CauseAndFix {...lastError} />
        </Callout>
      )}
      {state === "failing" && <NextTryRow name={name} next={nextTry} onAsked={refresh} />}
      <Facts
        facts={[
          [`${label} since`, fullTime(since)],
          ["Exec approvers", account && approversIn(account.approvers.exec)],
          ["Plugin approvers", account && approversIn(account.approvers.plugin)],
        ]}
      />
      {account && isAdmin && <TestCard name={name} account={account} />}
    </section>
  );
}
