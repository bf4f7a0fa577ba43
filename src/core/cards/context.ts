import { safeLine } from "../../base/safe-line.ts";
import type { Block } from "../../channel/index.ts";
import type { Approval } from "../../model/approval.ts";
import { quoted } from "../../model/excerpt.ts";
import { namesOf } from "../../model/headline.ts";
import type { Origin } from "../../model/request.ts";
import type { Entry } from "../../model/request-entries.ts";
import { sessionNameOf } from "../../model/session-name.ts";
import { whyOf } from "../../model/why.ts";
import { field } from "./blocks.ts";

const describeOrigin = ({ channel, to, threadId }: Origin): string =>
  `${channel} ${to.replace(`${channel}:`, "")}${threadId ? `, thread ${threadId}` : ""}`;

/** What helps to place a request. An allow is not bound to any of it, so each value is clipped to `length`. */
export function contextFields(approval: Approval, hasHeadline: boolean, length: number): Block[] {
  const { request } = approval;
  const { purpose, sessionKey, subagent, project, branch, origin } = request;
  const why = whyOf(approval);
  const showsProject = request.kind === "exec" && project === request.cwd;
  const showsBranch = hasHeadline && branch === namesOf(request).branch;
  const entries: Entry[] = [
    ["Subagent", subagent],
    ["Agent says", purpose?.trim() && quoted(safeLine(purpose.trim(), length - 2))],
    ["Began in", origin && describeOrigin(origin)],
    ["Project", showsProject ? undefined : project],
    ["Branch", showsBranch ? undefined : branch],
  ];
  return [
    ...(why ? [field("Why", why)] : []),
    ...(sessionKey ? [field("Session", sessionNameOf(sessionKey))] : []),
    ...entries.flatMap(([label, text]) => (text ? field(label, safeLine(text, length)) : [])),
  ];
}
