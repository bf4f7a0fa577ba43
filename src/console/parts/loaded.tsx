import type { ReactNode } from "react";
import type { Load } from "../data/use-load.ts";
import { Failure } from "./callout.tsx";

export function Loading(): ReactNode {
  return <p className="loading">Loading…</p>;
}

/** What was last loaded, under the error if the latest try failed. */
export function Loaded<T>({ load, children }: { load: Load<T>; children: (value: T) => ReactNode }): ReactNode {
  const { value, error, again } = load;
  const retry = (
    <button type="button" onClick={again}>
      Try again
    </button>
  );
  return (
    <>
      <Failure error={error} action={retry} />
      {value === undefined ? !error && <Loading /> : children(value)}
    </>
  );
}
