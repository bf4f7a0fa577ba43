import { useEffect } from "react";
import { onLeave, useLocation } from "./location.ts";

/** Where a list was scrolled to. It is measured from its requests, since others may come or go above them. */
interface Position {
  /** The link of each request from the top of the screen down, with its distance from that top. */
  links: [hash: string, top: number][];
  focused: string | undefined;
  scrollY: number;
}

const positions = new Map<number, Position>();

const requestLinks = (): HTMLAnchorElement[] => [
  ...document.querySelectorAll<HTMLAnchorElement>('main a[href^="#/history/"]'),
];

function save(entry: number): void {
  const links = requestLinks();
  // A list that has not loaded yet keeps its earlier position.
  if (links.length === 0) return;
  positions.set(entry, {
    links: links
      .map((link): [string, number] => [link.hash, link.getBoundingClientRect().top])
      .filter(([, top]) => top >= 0),
    focused: links.find((link) => link === document.activeElement)?.hash,
    scrollY,
  });
}

function restore(position: Position): void {
  const links = new Map(requestLinks().map((link) => [link.hash, link]));
  links.get(position.focused ?? "")?.focus({ preventScroll: true });
  const [hash = "", top = 0] = position.links.find(([hash]) => links.has(hash)) ?? [];
  const anchor = position.scrollY > 0 && links.get(hash);
  scrollTo(0, anchor ? scrollY + anchor.getBoundingClientRect().top - top : position.scrollY);
}

/** Makes Back return to the same place in this page's list of requests, once the list is drawn. */
export function useScrollRestoration(isDrawn: boolean): void {
  const { entry } = useLocation();
  useEffect(() => onLeave(() => save(entry)), [entry]);
  useEffect(() => {
    const position = positions.get(entry);
    if (isDrawn && position) restore(position);
  }, [entry, isDrawn]);
}
