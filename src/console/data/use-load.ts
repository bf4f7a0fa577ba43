import { useEffect, useState } from "react";
import { call } from "./api.ts";

const RETRY_MS = 3000;

export interface Load<T> {
  /** The last good reply. It stays while the next is awaited, and if that one fails. */
  value: T | undefined;
  error: Error | undefined;
  /** The last reply was for another path, and the one for this path is awaited. */
  isStale: boolean;
  reload(): void;
}

interface LoadOptions {
  /** Makes it a POST. */
  body?: unknown;
  everyMs?: number;
  /** Waits this long before the call, so that each keystroke does not make one. */
  afterMs?: number;
  /** Loads again whenever this value changes. */
  version?: unknown;
}

/** With a null path, nothing is loaded. */
export function useLoad<T>(path: string | null, { body, everyMs, afterMs, version }: LoadOptions = {}): Load<T> {
  const [{ value, error, from }, setResult] = useState<{ value?: T; error?: Error; from?: string }>({});
  const [round, setRound] = useState(0);
  const json = JSON.stringify(body);

  useEffect(() => {
    if (path === null) return undefined;
    // An outdated call, such as a long search, must give up its connection.
    const outdated = new AbortController();
    const load = async (): Promise<void> => {
      const reply = call<T>(json ? "POST" : "GET", path, json && JSON.parse(json), outdated.signal);
      const result: { value?: T; error?: Error } = await reply
        .then((value) => ({ value }))
        .catch((error: Error) => ({ error }));
      if (outdated.signal.aborted) return;
      setResult(({ value }) => ({ value, ...result, from: path }));
      const waitMs = result.error?.name === "UnreachableError" ? RETRY_MS : everyMs;
      if (waitMs) timer = setTimeout(load, waitMs);
    };
    let timer = setTimeout(load, afterMs);
    return () => {
      outdated.abort();
      clearTimeout(timer);
    };
  }, [path, json, everyMs, afterMs, round, version]);

  return { value, error, isStale: from !== undefined && from !== path, reload: () => setRound((count) => count + 1) };
}
