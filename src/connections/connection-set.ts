import type { RunningConnection } from "./account.ts";

export interface WantedConnection {
  name: string;
  /** When this changes, the connection is restarted. */
  fingerprint: string;
  start(): Promise<RunningConnection>;
}

/** The accounts and sources that are running, kept in line with the config. */
export class ConnectionSet {
  readonly #running = new Map<string, RunningConnection & { fingerprint: string }>();

  get all(): RunningConnection[] {
    return [...this.#running.values()];
  }

  get(name: string): RunningConnection | undefined {
    return this.#running.get(name);
  }

  /** Stops and starts connections until the running ones match `wanted`. Unchanged ones keep running. */
  async reconcile(wanted: readonly WantedConnection[]): Promise<void> {
    const stale = [...this.#running].filter(
      ([name, { fingerprint }]) => wanted.find((each) => each.name === name)?.fingerprint !== fingerprint,
    );
    await Promise.all(stale.map(([, running]) => running.stop()));
    for (const [name] of stale) this.#running.delete(name);

    for (const { name, fingerprint, start } of wanted) {
      if (!this.#running.has(name)) this.#running.set(name, { ...(await start()), fingerprint });
    }
  }
}
