import type { ApprovalRequest } from "./request.ts";
import type { Entry } from "./request-entries.ts";
import { sessionNameOf } from "./session-name.ts";

/** Where a request comes from, for the console and the CLI, which have room for all of it. Nothing is escaped. */
export function contextEntriesOf(request: ApprovalRequest): Entry[] {
  const { project, branch, sessionKey, subagent, origin } = request;
  return [
    ["Project", project],
    ["Branch", branch],
    ["Session name", sessionKey && sessionNameOf(sessionKey)],
    ["Subagent", subagent],
    ["Began in", origin && [origin.channel, origin.accountId, origin.to, origin.threadId].filter(Boolean).join(" ")],
  ];
}
