import { randomUUID } from "node:crypto";
import { Bell } from "../base/timing.ts";
import type { ConnectionStatus } from "../model/api.ts";
import { deleteState, listState, putState } from "../store/state.ts";
import type { Store } from "../store/store.ts";

const SCOPE = "replicas";
const HEARTBEAT_MS = 2000;
/** A replica that has been silent this long is taken to be gone. */
const STALE_MS = 7000;

/** Why a replica refused a new config, and so still has its old one. It holds no secret. */
export interface FailedReload {
  at: string;
  reasons: string[];
}

interface Report {
  at: number;
  operators: number;
  /** The name is part of the stored format. */
  links: ConnectionStatus[];
  failedReload?: FailedReload;
}

/** What every replica reports about itself: its connections, its connected operators, and any failed reload. */
export class ReplicaStatus {
  readonly #id = randomUUID();
  readonly #store: Store;
  readonly #own: () => ConnectionStatus[];
  readonly #changed = new Bell();
  readonly changed = this.#changed.ring;
  #operators = 0;
  #others: Report[] = [];
  #failedReload: FailedReload | undefined;

  constructor(store: Store, own: () => ConnectionStatus[]) {
    this.#store = store;
    this.#own = own;
  }

  /** The status of each connection, as reported by the replica that holds it. */
  get connections(): ConnectionStatus[] {
    const held = this.#live.flatMap(({ links }) => links).filter(({ state }) => state !== "standby");
    return this.#own().map((own) => (own.state === "standby" && held.find(({ name }) => name === own.name)) || own);
  }

  /** The names of the connections in the other replicas' configs, read from the store now. */
  async connectionsElsewhere(): Promise<string[]> {
    if (this.#store.isShared) await this.#read();
    return this.#live.flatMap(({ links }) => links.map(({ name }) => name));
  }

  get failedReloads(): (FailedReload & { isHere: boolean })[] {
    const all = [this.#failedReload, ...this.#live.map(({ failedReload }) => failedReload)];
    return all.flatMap((failure, index) => (failure ? { ...failure, isHere: index === 0 } : []));
  }

  /** Notes how this replica's last reload went. */
  noteReload(failure: FailedReload | undefined): void {
    this.#failedReload = failure;
    this.changed();
  }

  get hasOperator(): boolean {
    return this.#operators > 0 || this.#live.some(({ operators }) => operators > 0);
  }

  get #live(): Report[] {
    return this.#others.filter(({ at }) => Date.now() - at < STALE_MS);
  }

  /** Counts an operator as connected, until the returned function is called. */
  addOperator(): () => void {
    const count = (step: number): void => {
      this.#operators += step;
      this.changed();
    };
    count(1);
    return () => count(-1);
  }

  /**
   * Publishes this replica's report and reads the others', until the signal aborts. While the store is unavailable,
   * theirs go stale.
   */
  async share(signal: AbortSignal): Promise<void> {
    const unwatch = this.#store.watch(SCOPE, () => void this.#read().catch(() => {}));
    while (!signal.aborted) {
      const report = { operators: this.#operators, links: this.#own(), failedReload: this.#failedReload };
      await this.#write({ at: Date.now(), ...report }).catch(() => {});
      await this.#changed.wait(HEARTBEAT_MS, signal);
    }
    unwatch();
    await this.#write(undefined).catch(() => {});
  }

  async #read(): Promise<void> {
    const rows = await listState(this.#store.db, SCOPE);
    this.#others = rows.filter(({ key }) => key !== this.#id).map(({ value }) => JSON.parse(value));
  }

  #write(report: Report | undefined): Promise<void> {
    return this.#store.write(async (tx) => {
      for (const { key, value } of await listState(tx.db, SCOPE)) {
        const isGone = key === this.#id ? !report : Date.now() - JSON.parse(value).at > STALE_MS;
        if (isGone) await deleteState(tx.db, SCOPE, key);
      }
      if (report) await putState(tx.db, SCOPE, this.#id, JSON.stringify(report));
      tx.notify(SCOPE);
    });
  }
}
