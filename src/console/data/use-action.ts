import { useState } from "react";

export interface Action {
  isBusy: boolean;
  error: Error | undefined;
  /** Does nothing while earlier work is under way, so a double press acts once. */
  run(work: () => Promise<void>): void;
  clear(): void;
}

export function useAction(): Action {
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<Error>();
  const clear = (): void => setError(undefined);
  const run = (work: () => Promise<void>): void => {
    if (isBusy) return;
    setBusy(true);
    clear();
    void work()
      .catch(setError)
      .finally(() => setBusy(false));
  };
  return { isBusy, error, run, clear };
}
