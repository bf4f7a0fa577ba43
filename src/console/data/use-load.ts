import { useEffect, useState } from "react";
import { call } from "./api.ts";

const RETRY_MS = 3000;

export interface Load<T> {
  /** The last good reply. It stays while the next is awaited, and if that one fails. */
  value: T | undefined;
  error: Error | undefined;
  again(): void;
}

interface LoadOptions {
  /** Makes it a POST. */
  body?: unknown;
  everyMs?: number;
  /** Lets typing pause before the call is made. */
  afterMs?: number;
  /** Loads again whenever this is another value. */
  version?: unknown;
}

/** With a null path, nothing is loaded. */
export function useLoad<T>(path: string | null, { body, everyMs, afterMs, version }: LoadOptions = {}): Load<T> {
  const [{ value, error }, setResult] = useState<{ value?: T; error?: Error }>({});
  const [round, setRound] = useState(0);
  const json = JSON.stringify(body);

  useEffect(() => {
    if (path === null) return undefined;
    let isCurrent = true;
    const load = async (): Promise<void> => {
      const result: { value?: T; error?: Error } = await call<T>(json ? "POST" : "GET", path, json && JSON.parse(json))
        .then((value) => ({ value }))
        .catch((error: Error) => ({ error }));
      if (!isCurrent) return;
      setResult(({ value }) => ({ value, ...result }));
      const waitMs = result.error?.name === "UnreachableError" ? RETRY_MS : everyMs;
      if (waitMs) timer = setTimeout(load, waitMs);
    };
    let timer = setTimeout(load, afterMs);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [path, json, everyMs, afterMs, round, version]);

  return { value, error, again: () => setRound((count) => count + 1) };
}
