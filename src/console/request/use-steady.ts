import { type RefObject, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";

const SETTLE_MS = 500;
const SLACK_PX = 2;

interface Sighting {
  /** From the top of the page, so that scrolling does not count as a move. */
  top: number;
  pageHeight: number;
  content: string;
}

function hasMoved(before: Sighting, now: Sighting): boolean {
  // A page that gets shorter while it is scrolled to its end pulls everything down.
  const isPulled = now.pageHeight < before.pageHeight && scrollY + innerHeight > now.pageHeight - SLACK_PX;
  return isPulled || Math.abs(now.top - before.top) > SLACK_PX || now.content !== before.content;
}

/**
 * False for a moment after the element has appeared, moved, or got other `content`. When one request ends another
 * slides into its place, and a press that was meant for the first must not answer the second.
 */
export function useSteady(element: RefObject<HTMLElement | null>, content: string): boolean {
  const [isSteady, setSteady] = useState(false);
  const last = useRef<Sighting>(undefined);
  const timer = useRef(0);

  const measure = useEffectEvent(() => {
    const before = last.current;
    const top = (element.current?.getBoundingClientRect().top ?? 0) + scrollY;
    last.current = { top, pageHeight: document.documentElement.scrollHeight, content };
    if (before && !hasMoved(before, last.current)) return;
    setSteady(false);
    clearTimeout(timer.current);
    timer.current = window.setTimeout(() => setSteady(true), SETTLE_MS);
  });

  useLayoutEffect(() => measure());
  // What stands around it can also change size without this being drawn again.
  useEffect(() => {
    const observer = new ResizeObserver(() => measure());
    observer.observe(element.current?.closest("main") ?? document.body);
    return () => observer.disconnect();
  }, [element]);
  return isSteady;
}
