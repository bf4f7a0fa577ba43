import type { ReactNode } from "react";
import type { Load } from "../data/use-load.ts";
import { Failure } from "./callout.tsx";

export function Loading(): ReactNode {
  return <p className="loading">Loading…</p>;
}

/** Shows the last value that loaded. If the latest call failed, its error is shown above that value. */
export function Loaded<T>({ load, children }: { load: Load<T>; children: (value: T) => ReactNode }): ReactNode {
  const { value, error, reload } = load;
  const retry = (
    <button type="button" onClick={reload}>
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
