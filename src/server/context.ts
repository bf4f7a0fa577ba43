import type { Core } from "../approvals/core.ts";
import type { Token } from "../config/config.ts";
import type { Board } from "../links/board.ts";
import type { Roster } from "../links/roster.ts";
import type { Logger } from "../log.ts";
import type { Metrics } from "../metrics.ts";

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
