import { createContext, use } from "react";
import type { SessionView } from "../../server/console/protocol.ts";
import { cell } from "./cell.ts";

const STORED_AS = "countersign-key";

/** The page's half of the session's secret, which every tab shares. The other half is the cookie. */
export const sessionKey = cell(localStorage.getItem(STORED_AS));
addEventListener("storage", () => sessionKey.set(localStorage.getItem(STORED_AS)));

export function keepKey(key: string): void {
  localStorage.setItem(STORED_AS, key);
  sessionKey.set(key);
}

/** Another tab may have signed in anew since this key was read, and its key must stay. */
export function forgetKey(key: string | null): void {
  if (localStorage.getItem(STORED_AS) === key) localStorage.removeItem(STORED_AS);
  sessionKey.set(localStorage.getItem(STORED_AS));
}

export const SessionContext = createContext<SessionView | null>(null);

export function useSession(): SessionView {
  return use(SessionContext) as SessionView;
}
