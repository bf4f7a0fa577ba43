import { type ReactNode, useEffect } from "react";
import type { SessionView } from "../server/console/protocol.ts";
import { setClock } from "./data/clock.ts";
import { startFeed } from "./data/feed.ts";
import { useLocation } from "./data/location.ts";
import { forgetRequest } from "./data/return-to.ts";
import { SessionContext, sessionKey } from "./data/session.ts";
import { useLoad } from "./data/use-load.ts";
import { ApprovalPage } from "./pages/approval.tsx";
import { ChannelsPage } from "./pages/channels/page.tsx";
import { GrantsPage } from "./pages/grants/page.tsx";
import { HistoryPage } from "./pages/history.tsx";
import { InboxPage } from "./pages/inbox.tsx";
import { PolicyPage } from "./pages/policy/page.tsx";
import { RoutingPage } from "./pages/routing/page.tsx";
import { SignedOut, SignInLayout, SigningIn } from "./pages/sign-in.tsx";
import { Empty } from "./parts/empty.tsx";
import { Loaded } from "./parts/loaded.tsx";
import { Page } from "./parts/page.tsx";
import { Shell } from "./parts/shell.tsx";

/** A reload of the config can change what the session may do. */
const SESSION_EVERY_MS = 30_000;

function CurrentPage(): ReactNode {
  const { page, id, entry } = useLocation();
  switch (page) {
    case "":
      return <InboxPage />;
    case "history":
      return id ? <ApprovalPage key={id} id={id} /> : <HistoryPage key={entry} />;
    case "grants":
      return <GrantsPage />;
    case "channels":
      return <ChannelsPage />;
    case "routing":
      return <RoutingPage />;
    case "policy":
      return <PolicyPage />;
    default:
      return (
        <Page title="Not found">
          <Empty icon="search" title="There is no such page">
            <a href="#/">Go to the inbox</a>
          </Empty>
        </Page>
      );
  }
}

function SignedIn(): ReactNode {
  const load = useLoad<SessionView>("console/session", { everyMs: SESSION_EVERY_MS });
  const session = load.value;
  useEffect(startFeed, []);
  useEffect(() => {
    if (!session) return;
    setClock(session.now);
    forgetRequest();
  }, [session]);

  if (!session) {
    return (
      <SignInLayout title="Opening the console">
        <Loaded load={load}>{() => null}</Loaded>
      </SignInLayout>
    );
  }
  return (
    <SessionContext value={session}>
      <Shell>
        <CurrentPage />
      </Shell>
    </SessionContext>
  );
}

export function App(): ReactNode {
  const { page, id } = useLocation();
  const key = sessionKey.use();
  if (page === "sign-in") return <SigningIn key={id} link={id ?? ""} />;
  return key ? <SignedIn key={key} /> : <SignedOut />;
}
