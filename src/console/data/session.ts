import { createContext, use } from "react";
import type { SessionView } from "../../server/console/protocol.ts";
import { cell } from "./cell.ts";

const STORED_AS = "countersign-key";

/** The page's half of the session's secret, which every tab shares. The other half is the cookie. */
export const sessionKey = cell(localStorage.getItem(STORED_AS));
addEventListener("storage", ({ key }) => {
  if (key === STORED_AS || key === null) sessionKey.set(localStorage.getItem(STORED_AS));
});

export function storeKey(key: string): void {
  localStorage.setItem(STORED_AS, key);
  sessionKey.set(key);
}

/**
 * Stops this tab using a key that the server has refused. It stays stored: the cause may be a sign-in in another tab,
 * whose new key this tab has not yet heard of and would remove.
 */
export function stopUsingKey(key: string | null): void {
  if (sessionKey.get() === key) sessionKey.set(null);
}

/** Removes the key only if it is still the stored one, since another tab may have signed in again. */
export function forgetKey(key: string | null): void {
  if (localStorage.getItem(STORED_AS) === key) localStorage.removeItem(STORED_AS);
  sessionKey.set(localStorage.getItem(STORED_AS));
}

export const SessionContext = createContext<SessionView | null>(null);

export function useSession(): SessionView {
  return use(SessionContext) as SessionView;
}
