import { onTestFinished } from "vitest";

/** Stands in for the core, to test one connection by itself. Replace `receive` to reply, stall or fail. */
export function recordingHost(overrides = {}) {
  const stored = new Map();
  const events = [];
  const logged = [];
  const log = (line) => void logged.push(line);
  return {
    stored,
    events,
    logged,
    accountId: "default",
    state: {
      get: async (key) => stored.get(key),
      set: async (key, value) => void stored.set(key, value),
      delete: async (key) => void stored.delete(key),
    },
    log: { debug: log, info: log, warn: log },
    receive: async (event) => void events.push(event),
    pending: async () => [],
    knows: () => true,
    ...overrides,
  };
}

/** Listens until `stop` or the end of the test. Resolves when ready, and rejects if `listen` fails first. */
export async function listening(connection) {
  const abort = new AbortController();
  const ready = Promise.withResolvers();
  const interruptions = [];
  const ended = connection.listen({
    signal: abort.signal,
    ready: ready.resolve,
    interrupted: (error) => void interruptions.push(error),
  });
  const stop = async () => {
    abort.abort();
    await ended.catch(() => {});
  };
  onTestFinished(stop);
  await Promise.race([ready.promise, ended]);
  return { stop, ended, interruptions };
}
