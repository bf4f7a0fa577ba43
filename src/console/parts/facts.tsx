import type { ReactNode } from "react";

export type Fact = [label: string, value: ReactNode];

/** Facts with no value are left out. `inline` runs them together where there is room. */
export function Facts({ facts, inline = false }: { facts: Fact[]; inline?: boolean }): ReactNode {
  const given = facts.filter(([, value]) => value);
  if (given.length === 0) return null;
  return (
    <dl className={inline ? "facts inline" : "facts"}>
      {given.map(([label, value], index) => (
        <div key={index}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
