import { testPattern } from "../../base/pattern.ts";
import type { Filters } from "../../config/config.ts";
import { type ApprovalRequest, agentOf } from "../../model/request.ts";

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

/** As a substring, or as a regular expression where the entry is a valid one. */
export function matchesSession(entry: string, sessionKey: string): boolean | undefined {
  if (sessionKey.includes(entry)) return true;
  try {
    return testPattern(new RegExp(entry), sessionKey);
  } catch {
    return false;
  }
}
