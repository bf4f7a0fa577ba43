import { hash } from "node:crypto";
import { validateExecApprovalsNodeSetParams, validateExecApprovalsSetParams } from "@openclaw/gateway-protocol";

const OFFERED = ["system.run", "system.execApprovals.get", "system.execApprovals.set"];
const refusal = (code, message, details = undefined) => ({ refused: { code, message, details } });

/** Gives a fake gateway the approvals of itself and of its nodes, behind the calls that 2026.9.6 has for them. */
export function hostDocuments(gateway) {
  const nodes = [
    { nodeId: "n1", displayName: "build-box", connected: true, commands: OFFERED },
    { nodeId: "n2", displayName: "phone", connected: true, commands: ["camera.snap"] },
    { nodeId: "n3", displayName: "laptop", connected: false, commands: OFFERED },
    { nodeId: "n4", displayName: "twin", connected: true, commands: OFFERED },
    { nodeId: "n5", displayName: "twin", connected: true, commands: OFFERED },
  ];
  const hosts = {
    files: { gateway: { version: 1 }, n1: { version: 1 } },
    /** Each runs once, as a write arrives. */
    beforeWrite: [],
    writes: () => gateway.calls.filter(({ method }) => method.endsWith(".set")).length,
  };
  const read = (id) => ({ hash: hash("sha256", JSON.stringify(hosts.files[id])), file: hosts.files[id] });
  const write = (validate, stale) => (params) => {
    const { nodeId = "gateway", baseHash, file } = params;
    if (!validate(params)) return refusal("INVALID_REQUEST", "invalid params");
    hosts.beforeWrite.shift()?.();
    if (baseHash !== read(nodeId).hash) return stale;
    hosts.files[nodeId] = file;
    return read(nodeId);
  };
  const nodeError = { code: "INVALID_REQUEST", message: "INVALID_REQUEST: exec approvals changed; reload and retry" };

  gateway.serve({
    "node.list": () => ({ nodes }),
    "config.get": () => ({ config: { tools: { exec: { mode: "ask" } } } }),
    "skills.status": () => ({ skills: [] }),
    "exec.approval.grants.list": () => ({ grants: [] }),
    "exec.approvals.get": () => read("gateway"),
    "exec.approvals.node.get": ({ nodeId }) => read(nodeId),
    "exec.approvals.set": write(
      validateExecApprovalsSetParams,
      refusal("INVALID_REQUEST", "exec approvals changed since last load; re-run exec.approvals.get and retry"),
    ),
    "exec.approvals.node.set": write(
      validateExecApprovalsNodeSetParams,
      refusal("UNAVAILABLE", nodeError.message, { nodeError, nodeCommandDispatched: true }),
    ),
  });
  return hosts;
}
