import type { ReactNode } from "react";
import { signOut } from "../data/api.ts";
import { useFeed } from "../data/feed.ts";
import { useLocation } from "../data/location.ts";
import { useSession } from "../data/session.ts";
import { useAction } from "../data/use-action.ts";
import { Boundary } from "./boundary.tsx";
import { Brand } from "./brand.tsx";
import { Icon, type IconName } from "./icon.tsx";
import { ShellNotice } from "./shell-notice.tsx";

const PAGES: [page: string, title: string, icon: IconName][] = [
  ["", "Inbox", "inbox"],
  ["history", "History", "clock"],
  ["grants", "Grants", "key"],
  ["channels", "Channels", "chat"],
  ["routing", "Routing", "route"],
  ["policy", "Policy", "shield"],
];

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
  const signingOut = useAction();
  const { page } = useLocation();
  return (
    <div className="shell">
      <header className="sidebar">
        <Brand />
        <Navigation />
        <ShellNotice signOutError={signingOut.error} onDismiss={signingOut.clear} />
        <div className="who">
          <span title={`Signed in as the token ${name}`}>{person ?? name}</span>
          <button type="button" className="quiet" onClick={() => signingOut.run(signOut)}>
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
