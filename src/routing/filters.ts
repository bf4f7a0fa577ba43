import type { ApprovalRequest } from "../client/api.ts";
import type { Filters } from "../config/config.ts";
import { matchesSession } from "./pattern.ts";

export function agentOf({ agentId, sessionKey }: ApprovalRequest): string | undefined {
  return agentId ?? /^agent:([^:]+):/.exec(sessionKey ?? "")?.[1];
}

/** The filter that keeps this request out, if one does. */
export function failedFilter(filters: Filters, request: ApprovalRequest): keyof Filters | undefined {
  const { agentFilter, sessionFilter } = filters;
  const { sessionKey } = request;
  if (agentFilter.length > 0 && !agentFilter.some((agent) => agent === agentOf(request))) return "agentFilter";
  if (sessionFilter.length > 0 && !sessionFilter.some((entry) => sessionKey && matchesSession(entry, sessionKey))) {
    return "sessionFilter";
  }
  return undefined;
}
