import { hostname } from "node:os";
import { type ApprovalRequest, agentOf, type ExecRequest } from "../model/request.ts";
import { DEFAULT_AGENT } from "../policy/knobs.ts";

export type ExecDefaults = Required<Pick<ExecRequest, "agentId" | "host">>;

/**
 * The agent and host of a command that gives neither. A session key such as `agent:ops:x` names the agent, as it does
 * in a gateway's request. Otherwise they are what `countersign exec` sends from this machine.
 */
export function execDefaults(sessionKey: string | undefined): ExecDefaults {
  return { agentId: agentOf({ kind: "exec", command: "", sessionKey }) ?? DEFAULT_AGENT, host: hostname() };
}

/** Fills in a described request, so that it is routed as the real one would be. */
export function withExecDefaults(request: ApprovalRequest): ApprovalRequest {
  if (request.kind !== "exec") return request;
  const { agentId, host } = execDefaults(request.sessionKey);
  return { ...request, agentId: request.agentId || agentId, host: request.host || host };
}
