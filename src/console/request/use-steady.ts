import { type RefObject, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";

const SETTLE_MS = 500;

/**
 * False for a moment after the element has appeared or moved on the page. When one request ends the next slides into
 * its place, and a press that was meant for the first must not allow the second.
 */
export function useSteady(element: RefObject<HTMLElement | null>): boolean {
  const [isSteady, setSteady] = useState(false);
  const last = useRef<{ top: number; timer: number }>(undefined);

  const measure = useEffectEvent(() => {
    const top = (element.current?.getBoundingClientRect().top ?? 0) + scrollY;
    if (last.current && Math.abs(top - last.current.top) < 2) return;
    clearTimeout(last.current?.timer);
    last.current = { top, timer: window.setTimeout(() => setSteady(true), SETTLE_MS) };
    setSteady(false);
  });

  useLayoutEffect(() => measure());
  // What stands above can also grow without this being drawn again.
  useEffect(() => {
    const observer = new ResizeObserver(() => measure());
    observer.observe(element.current?.closest("main") ?? document.body);
    return () => observer.disconnect();
  }, [element]);
  return isSteady;
}
