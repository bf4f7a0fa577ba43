import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { ConnectionStatus } from "../model/api.ts";
import type { AuditEntry } from "../model/audit.ts";

export interface Readings {
  pending: number;
  connections: ConnectionStatus[];
}

/** Counters and histograms cover what this replica did. Gauges cover all replicas. */
export class Metrics {
  readonly #registry = new Registry();
  readonly #pending = new Gauge({
    name: "countersign_pending_approvals",
    help: "Approvals that are waiting for an outcome",
    registers: [this.#registry],
  });
  readonly #connected = new Gauge({
    name: "countersign_link_connected",
    help: "1 while an account or source is connected",
    labelNames: ["link"],
    registers: [this.#registry],
  });
  readonly #toCard = new Histogram({
    name: "countersign_time_to_card_seconds",
    help: "From a request to each of its cards",
    labelNames: ["account"],
    buckets: [0.01, 0.05, 0.25, 1, 2.5, 5, 15, 60, 300],
    registers: [this.#registry],
  });
  readonly #toOutcome = new Histogram({
    name: "countersign_time_to_decision_seconds",
    help: "From a request to its outcome",
    labelNames: ["status"],
    buckets: [1, 5, 15, 30, 60, 120, 300, 900, 1800, 3600],
    registers: [this.#registry],
  });
  readonly #failures = new Counter({
    name: "countersign_failures_total",
    help: "Failed calls and connections",
    labelNames: ["account", "cause"],
    registers: [this.#registry],
  });
  readonly #covered = new Counter({
    name: "countersign_covered_total",
    help: "Requests that a grant or a session override answered, with no card",
    labelNames: ["status"],
    registers: [this.#registry],
  });
  readonly contentType = this.#registry.contentType;

  observe({ type, place = "", detail }: AuditEntry): void {
    const seconds = Number(detail.afterMs) / 1000;
    if (type === "resolved" && place === "grant") this.#covered.inc({ status: String(detail.status) });
    else if (type === "resolved") this.#toOutcome.observe({ status: String(detail.status) }, seconds);
    if (type === "delivered" && detail.role === "card") this.#toCard.observe({ account: place.split(" ")[0] }, seconds);
  }

  countFailure(account: string, cause: string): void {
    this.#failures.inc({ account, cause });
  }

  render({ pending, connections }: Readings): Promise<string> {
    this.#pending.set(pending);
    this.#connected.reset();
    for (const { name, state } of connections) this.#connected.set({ link: name }, Number(state === "connected"));
    return this.#registry.metrics();
  }
}
