import type { Approvals } from "../approvals-file.ts";
import type { Knobs } from "../knobs.ts";
import type { RemoteKnobs, RemoteNode } from "./types.ts";

export type RequestedKnobs = Pick<Knobs, "mode" | "security" | "ask">;

/** The exec policy in a gateway's config. */
export interface GatewayRequest {
  all: RequestedKnobs;
  /** Every agent that the gateway has. */
  agents: Map<string, RequestedKnobs>;
}

export interface HostDocument {
  /** The host's own hash, which changes whenever an entry is used. */
  baseHash: string;
  file: Approvals;
  /** What a node falls back on, if it says. Otherwise it follows the request. */
  fallback?: Partial<RemoteKnobs>;
}

/** Each of these says for certain whether the document was replaced. */
export type WriteResult = { type: "saved" | "stale" } | { type: "refused"; cause: string };

export interface CronGrant {
  id: string;
  /** The source's id for the request that was answered with Always. */
  requestId: string;
  agentId: string;
  job: string;
  command: string;
  cwd: string | null;
  lastUsedAt: number | null;
  expiresAt: number | null;
}

/**
 * A short connection to a gateway, for its policy. Any replica may open one, since it is sent no requests. A null
 * `nodeId` means the gateway itself. Its methods fail with `ChannelError`s.
 */
export interface PolicyLink {
  nodes(): Promise<RemoteNode[]>;
  /** Undefined for a node that keeps its policy in a format of its own. */
  read(nodeId: string | null): Promise<HostDocument | undefined>;
  /** If this throws, the document may have been replaced or not. */
  write(nodeId: string | null, baseHash: string, file: Approvals): Promise<WriteResult>;
  requested(): Promise<GatewayRequest>;
  skillPrograms(agentIds: string[]): Promise<string[]>;
  /** Those that are neither revoked nor expired. */
  cronGrants(): Promise<CronGrant[]>;
  /** False if it was no longer in force. */
  revokeCronGrant(id: string): Promise<boolean>;
  close(): Promise<void>;
}
