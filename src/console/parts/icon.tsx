import type { ReactNode } from "react";

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18Z";
const PATHS = {
  inbox: "M3 13 6 5h12l3 8v6H3v-6Zm0 0h5l1.5 3h5l1.5-3h5",
  clock: `${RING}M12 7.5V12l3 2`,
  chat: "M4 5h16v11h-9l-4 4v-4H4V5Z",
  route: "M3 12h6m0 0c3 0 2-6 6-6h6M9 12c3 0 2 6 6 6h6M18 3l3 3-3 3m0 6 3 3-3 3",
  shield: "M12 3 5 6v6c0 4 2.5 7 7 9 4.5-2 7-5 7-9V6l-7-3Z",
  key: "M8 11a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9Zm3.2 1.3L20 3.5m-3.5 3.5 3 3",
  terminal: "m5 7 5 5-5 5m8 0h6",
  tool: "M9 3v5m6-5v5M6 8h12v4a6 6 0 0 1-12 0V8Zm6 10v3",
  check: "m5 12.5 4.5 4.5L19 7.5",
  cross: "m6 6 12 12M18 6 6 18",
  dash: "M6 12h12",
  alert: "M12 4 2.5 20h19L12 4Zm0 6v4.5m0 2.5v.01",
  info: `${RING}M12 11v5m0-8v.01`,
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14Zm5 12 4 4",
  people: "M9 5a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7ZM3 20c0-6 12-6 12 0m1-14.5a3.5 3.5 0 0 1 0 6m2 4c2 .7 3 2.2 3 4.5",
} as const;

export type IconName = keyof typeof PATHS;

/** Without a `label` it is decoration. */
export function Icon({ name, label }: { name: IconName; label?: string }): ReactNode {
  return (
    <svg className="icon" viewBox="0 0 24 24" role="img" aria-label={label} aria-hidden={!label}>
      <path d={PATHS[name]} />
    </svg>
  );
}
