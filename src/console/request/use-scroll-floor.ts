import { useEffect } from "react";

/**
 * Keeps the page long enough to reach the bottom of the screen. Otherwise, closing a form near its end would pull
 * everything down, and bring a button under the pointer.
 */
export function useScrollFloor(): void {
  useEffect(() => {
    const root = document.documentElement;
    const hold = (): void => {
      // A phone can be dragged past the end.
      const bottom = Math.min(scrollY + root.clientHeight, root.scrollHeight);
      root.style.setProperty("--scroll-floor", `${scrollY > 0 ? bottom : 0}px`);
    };
    addEventListener("scroll", hold);
    return () => {
      removeEventListener("scroll", hold);
      root.style.removeProperty("--scroll-floor");
    };
  }, []);
}
