import type { GrantRecord } from "./api.ts";
import type { ApprovalRequest } from "./request.ts";
import type { Entry } from "./request-entries.ts";

/** Which requests a grant applies to, as labelled fields. They are neither masked nor escaped. */
export function reachOf({ requester, agentId, host, project, sessionKey }: GrantRecord): Entry[] {
  return [
    ["Requester", requester],
    ["Agent", agentId ?? undefined],
    ["Host", host ?? undefined],
    ["Project", project ?? undefined],
    ["Session", sessionKey ?? undefined],
  ];
}

/** The folder that a grant for the project would hold in. */
export function projectNamedBy(request: ApprovalRequest): string | undefined {
  return request.project ?? (request.kind === "exec" ? request.cwd : undefined);
}
