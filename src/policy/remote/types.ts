import type { Actor } from "../../model/actor.ts";
import type { Approvals } from "../approvals-file.ts";
import type { Setting } from "../effective.ts";
import type { Ask, Security } from "../knobs.ts";

// What the API says of the policy of a remote host: an OpenClaw gateway, or one of its nodes.

/** With no `gateway`, it is the only one in the config, or the one that has the node. */
export interface HostQuery {
  gateway?: string;
  /** A node's name or id. Without it, the host is the gateway itself. */
  node?: string;
}

export interface RemoteNode {
  id: string;
  name: string;
  connected: boolean;
  /** Whether it offers the calls that read and replace its approvals. */
  offersPolicy: boolean;
}

export interface GatewayHosts {
  gateway: string;
  nodes: RemoteNode[];
  /** Why its nodes could not be listed. */
  error: string | null;
}

export interface RemoteHost {
  gateway: string;
  node: RemoteNode | null;
  /** Such as `gateway main` or `node build-box of gateway main`. */
  title: string;
}

export interface RemoteKnobs {
  security: Security;
  ask: Ask;
  askFallback: Security;
  autoAllowSkills: boolean;
}

/** The only settings that OpenClaw's approvals have. */
export const REMOTE_KNOBS = ["security", "ask", "askFallback", "autoAllowSkills"] as const;

export interface LayeredSetting<T> {
  /** What the gateway's config asks for. Null for a setting that only a host has. */
  requested: Setting<T> | null;
  /** Null if the host's approvals leave it unset. */
  host: Setting<T> | null;
  effective: Setting<T>;
}

export type LayeredSettings = { [K in keyof RemoteKnobs]: LayeredSetting<RemoteKnobs[K]> };

/** What an Always left on a host. */
export interface Always {
  id: string;
  type: "command" | "tool" | "cron";
  agentId: string;
  /** The command or tool. If the host's hash matches no record of ours, this says what little is known. */
  subject: string;
  cwd: string | null;
  /** The name of the cron job. */
  job: string | null;
  /** Our record of the answer. */
  approval: { id: string; shortId: string; at: string; givenBy: Actor[]; names: string[] } | null;
  lastUsedAt: string | null;
  expiresAt: string | null;
}

export interface RemotePolicy {
  host: RemoteHost;
  /** False unless the source's `editPolicy` is on. */
  editable: boolean;
  /** Of `file`, without the fields that running a command writes. */
  hash: string;
  file: Approvals;
  /** `*` comes first, and stands for any agent that is not listed. */
  agents: ({ agentId: string } & LayeredSettings)[];
  always: Always[];
  /** What `autoAllowSkills` makes a node trust. Null if the gateway would not say. */
  skillPrograms: string[] | null;
}

export interface RemoteChange {
  /** As the audit log has them. Empty if the host already was as asked. */
  changes: string[];
  warnings: string[];
  policy: RemotePolicy;
}
