import type { GatewayHosts, HostQuery, RemoteChange, RemotePolicy } from "../policy/remote/types.ts";
import type { ScopeEdit } from "../policy/scope-edit.ts";
import { type Endpoint, sendJson } from "./transport.ts";

/** The policy of one gateway or node. Each call needs the admin scope, and fails as those of `Client` do. */
export interface HostClient {
  read(): Promise<RemotePolicy>;
  /** With the `hash` that was read, it fails with `stale` if the rules have changed since. */
  replace(file: object, hash?: string): Promise<RemoteChange>;
  edit(edits: ScopeEdit[]): Promise<RemoteChange>;
  revoke(alwaysId: string): Promise<RemoteChange>;
}

export function createHostClient(endpoint: Endpoint, host: HostQuery): HostClient {
  const query = { ...host };
  return {
    read: () => sendJson(endpoint, "GET", "/v1/hosts/policy", { query }),
    replace: (file, hash) => sendJson(endpoint, "PUT", "/v1/hosts/policy", { query, body: { file, hash } }),
    edit: (edits) => sendJson(endpoint, "POST", "/v1/hosts/policy/edits", { query, body: { edits } }),
    revoke: (id) => sendJson(endpoint, "DELETE", `/v1/hosts/always/${encodeURIComponent(id)}`, { query }),
  };
}

export async function listHosts(endpoint: Endpoint): Promise<GatewayHosts[]> {
  return (await sendJson<{ items: GatewayHosts[] }>(endpoint, "GET", "/v1/hosts")).items;
}
