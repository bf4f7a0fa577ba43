import { cell } from "./cell.ts";

/** The parts of `#/page/id?query`. */
export interface Location {
  page: string;
  id: string | undefined;
  query: URLSearchParams;
}

function read(): Location {
  const [, page = "", id, query] = /^#?\/?([^/?]*)(?:\/([^/?]+))?[^?]*(.*)/.exec(location.hash) ?? [];
  return { page, id, query: new URLSearchParams(query) };
}

const current = cell(read());
addEventListener("hashchange", () => current.set(read()));

export const useLocation = current.use;

/** Moves without leaving a step for the Back button. */
export function replaceLocation(hash: string): void {
  history.replaceState(null, "", hash);
  current.set(read());
}

/** Leaves out the fields that are blank. */
export function withQuery(path: string, fields: Record<string, string | null | undefined>): string {
  const query = new URLSearchParams(Object.entries(fields).filter((field): field is [string, string] => !!field[1]));
  return query.size > 0 ? `${path}?${query}` : path;
}
