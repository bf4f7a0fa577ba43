import type { ReactNode } from "react";
import { call } from "../data/api.ts";
import { useFeed } from "../data/feed.ts";
import { useLocation } from "../data/location.ts";
import { forgetKey, sessionKey, useSession } from "../data/session.ts";
import { toast } from "../data/toast.ts";
import { Boundary } from "./boundary.tsx";
import { Brand } from "./brand.tsx";
import { Callout } from "./callout.tsx";
import { Icon, type IconName } from "./icon.tsx";
import { Toasts } from "./toasts.tsx";

const PAGES: [page: string, title: string, icon: IconName][] = [
  ["", "Inbox", "inbox"],
  ["history", "History", "clock"],
  ["channels", "Channels", "chat"],
  ["routing", "Routing", "route"],
  ["policy", "Policy", "shield"],
];

function signOut(): void {
  const key = sessionKey.get();
  call("DELETE", "console/session").then(
    () => forgetKey(key),
    (error: Error) => sessionKey.get() && toast({ tone: "warn", text: `You are still signed in. ${error.message}.` }),
  );
}

function Navigation(): ReactNode {
  const current = useLocation().page;
  const count = useFeed().pending?.length ?? 0;
  return (
    <nav aria-label="Pages">
      {PAGES.map(([page, title, icon]) => (
        <a key={page} href={`#/${page}`} aria-current={page === current ? "page" : undefined}>
          <Icon name={icon} />
          {title}
          {page === "" && count > 0 && <span className="count">{count}</span>}
        </a>
      ))}
    </nav>
  );
}

export function Shell({ children }: { children: ReactNode }): ReactNode {
  const { name, person } = useSession();
  const { connection } = useFeed();
  const { page } = useLocation();
  return (
    <div className="shell">
      <header className="sidebar">
        <Brand />
        <Navigation />
        <div className="notices">
          {connection === "lost" && (
            <Callout tone="warn" isAlert>
              <p>The connection to the server is lost. Reconnecting…</p>
            </Callout>
          )}
          <Toasts />
        </div>
        <div className="who">
          <span title={`Signed in as the token ${name}`}>{person ?? name}</span>
          <button type="button" className="quiet" onClick={signOut}>
            Sign out
          </button>
        </div>
      </header>
      <main>
        <Boundary key={page}>{children}</Boundary>
      </main>
    </div>
  );
}
