import { cell } from "./cell.ts";

/** The parts of `#/page/id?query`. */
export interface Location {
  page: string;
  id: string | undefined;
  query: URLSearchParams;
  /** Identifies this step in the browser's history. It is the same again after Back. */
  entry: number;
}

function read(): Location {
  const [, page = "", id, query] = /^#?\/?([^/?]*)(?:\/([^/?]+))?[^?]*(.*)/.exec(location.hash) ?? [];
  if (history.state === null) history.replaceState({ entry: Math.random() }, "");
  return { page, id, query: new URLSearchParams(query), entry: history.state.entry };
}

const current = cell(read());
const leaveListeners = new Set<() => void>();
// The browser would scroll before the page that it returns to is drawn.
history.scrollRestoration = "manual";
addEventListener("hashchange", () => {
  for (const listener of leaveListeners) listener();
  current.set(read());
});

export const useLocation = current.use;

/** Calls the listener on each navigation, while the old page is still drawn. Returns a function that stops this. */
export function onLeave(listener: () => void): () => void {
  leaveListeners.add(listener);
  return () => leaveListeners.delete(listener);
}

/** Navigates without adding a step to the browser's history. */
export function replaceLocation(hash: string): void {
  history.replaceState(history.state, "", hash);
  current.set(read());
}

/** Leaves out the fields that are blank. */
export function withQuery(path: string, fields: Record<string, string | null | undefined>): string {
  const query = new URLSearchParams(Object.entries(fields).filter((field): field is [string, string] => !!field[1]));
  return query.size > 0 ? `${path}?${query}` : path;
}
