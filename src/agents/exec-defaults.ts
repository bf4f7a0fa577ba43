import { hostname } from "node:os";
import type { ApprovalRequest, ExecRequest } from "../model/request.ts";
import { DEFAULT_AGENT } from "../policy/knobs.ts";

export type ExecDefaults = Required<Pick<ExecRequest, "agentId" | "host">>;

/** What `countersign exec` sends from this machine when it is given no agent. */
export function execDefaults(): ExecDefaults {
  return { agentId: DEFAULT_AGENT, host: hostname() };
}

/** Fills in a described request, so that it is routed as the real one would be. */
export function withExecDefaults(request: ApprovalRequest): ApprovalRequest {
  if (request.kind !== "exec") return request;
  const { agentId, host } = execDefaults();
  return { ...request, agentId: request.agentId || agentId, host: request.host || host };
}
