import { useEffect, useEffectEvent, useState } from "react";
import { flushSync } from "react-dom";
import type { ApprovalRecord } from "../../model/api.ts";
import { type Feed, useFeed } from "../data/feed.ts";

/** How long ended cards stay when none is pending, so that an unattended inbox shows the next request at the top. */
const KEEP_ENDED_MS = 30_000;

export interface Card {
  /** As it was last seen. It may still say pending, if the request ended while the connection was down. */
  record: ApprovalRecord;
  hasEnded: boolean;
}

/** Every card keeps its place, and new requests go to the end. */
function merge(cards: Card[], { pending = [], ended }: Feed): Card[] {
  const merged = new Map(cards.map(({ record }) => [record.id, { record, hasEnded: true }]));
  for (const record of ended) if (merged.has(record.id)) merged.set(record.id, { record, hasEnded: true });
  for (const record of pending) merged.set(record.id, { record, hasEnded: false });
  return [...merged.values()];
}

function isOnScreen(element: Element): boolean {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/**
 * The inbox's cards. One that ends stays, since taking it out would move another's buttons under the pointer.
 * It goes when the person has scrolled it out of sight, leaves the tab, or calls `clearEnded`.
 */
export function useCards(): { cards: Card[]; clearEnded(): void } {
  const feed = useFeed();
  const [merged, setMerged] = useState(feed);
  const [cards, setCards] = useState(() => merge([], feed));
  if (merged !== feed) {
    setMerged(feed);
    setCards(merge(cards, feed));
  }

  const clearEnded = (): void => setCards((all) => all.filter(({ hasEnded }) => !hasEnded));

  const clearOffScreen = useEffectEvent(() => {
    const onScreen = [...document.querySelectorAll<HTMLElement>(".request")].filter(isOnScreen);
    const [anchor] = onScreen;
    if (!anchor || !cards.some(({ hasEnded }) => hasEnded)) return;
    const ids = onScreen.map(({ dataset }) => dataset.id);
    const { top } = anchor.getBoundingClientRect();
    flushSync(() => setCards((all) => all.filter(({ record, hasEnded }) => !hasEnded || ids.includes(record.id))));
    // Not every browser makes up for what was taken out above the screen.
    scrollBy(0, anchor.getBoundingClientRect().top - top);
  });
  const clearIfHidden = useEffectEvent(() => document.hidden && clearEnded());
  useEffect(() => {
    const stop = new AbortController();
    document.addEventListener("scrollend", () => clearOffScreen(), stop);
    document.addEventListener("visibilitychange", () => clearIfHidden(), stop);
    return () => stop.abort();
  }, []);

  const haveAllEnded = cards.length > 0 && cards.every(({ hasEnded }) => hasEnded);
  useEffect(() => {
    if (!haveAllEnded) return undefined;
    const timer = setTimeout(() => {
      setCards([]);
      scrollTo(0, 0);
    }, KEEP_ENDED_MS);
    return () => clearTimeout(timer);
  }, [haveAllEnded]);

  return { cards, clearEnded };
}
