import type { Logger } from "../base/log.ts";
import type { Token } from "../config/config.ts";
import type { ConnectionSet } from "../connections/connection-set.ts";
import type { ReplicaStatus } from "../connections/replica-status.ts";
import type { Core } from "../core/approvals/core.ts";
import type { Metrics } from "./metrics.ts";

/** What the routes work with. */
export interface ServerContext {
  core: Core;
  replicas: ReplicaStatus;
  connections: ConnectionSet;
  metrics: Metrics;
  log: Logger;
  stateDir: string;
  /** Those in the config, else the local ones. A reload gives a new array. */
  tokens(): readonly Token[];
}
