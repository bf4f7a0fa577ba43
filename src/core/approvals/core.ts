import type { Config } from "../../config/config.ts";
import type { ApprovalRequest } from "../../model/request.ts";
import type { Part } from "../../policy/effects/effects.ts";
import type { Store } from "../../store/store.ts";
import type { RefusalLog } from "../audit/refusals.ts";

/** What every operation on an approval works with. */
export interface Core {
  readonly store: Store;
  /** Replaced by a reload, so read it at the moment of use. */
  config: Config;
  readonly refusals: RefusalLog;
  /** Whether a console or an event stream that may decide is connected, on any replica. */
  hasOperator(): boolean;
  /** By the server's own approvals file. No grant answers such a request. */
  isOnDenyOrAskList(request: ApprovalRequest, parts: Part[]): boolean;
}
