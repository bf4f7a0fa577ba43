import type { Logger } from "../base/log.ts";
import type { Token } from "../config/config.ts";
import type { Roster } from "../connections/connection-set.ts";
import type { Board } from "../connections/replica-status.ts";
import type { Core } from "../core/approvals/core.ts";
import type { Metrics } from "./metrics.ts";

/** What the routes work with. */
export interface ServerContext {
  core: Core;
  board: Board;
  roster: Roster;
  metrics: Metrics;
  log: Logger;
  stateDir: string;
  /** Those in the config, else the local ones. A reload gives a new array. */
  tokens(): readonly Token[];
}
