import { type ReactNode, useEffect, useRef } from "react";
import { useFeed } from "../data/feed.ts";

export function Page({ title, lead, children }: { title: string; lead?: ReactNode; children: ReactNode }): ReactNode {
  const heading = useRef<HTMLHeadingElement>(null);
  const count = useFeed().pending?.length;

  useEffect(() => {
    document.title = `${count ? `(${count}) ` : ""}${title} · Countersign`;
    return () => {
      document.title = "Countersign";
    };
  }, [title, count]);

  // No document loads, so nothing else would tell a screen reader that the page has changed.
  useEffect(() => {
    scrollTo(0, 0);
    heading.current?.focus({ preventScroll: true });
  }, []);

  return (
    <>
      <header className="page-head">
        <h1 ref={heading} tabIndex={-1}>
          {title}
        </h1>
        {lead && <p className="muted">{lead}</p>}
      </header>
      {children}
    </>
  );
}
