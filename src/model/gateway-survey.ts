import type { ChannelError } from "../channel/index.ts";

/** A part of a survey, or why it could not be read. */
export type Read<T> = T | ChannelError;

/** Runs one call within the caller's time limit. */
export type Attempt = <T>(call: () => Promise<T>) => Promise<Read<T>>;

export interface HostLimits {
  security?: string;
  ask?: string;
}

/** What a host's own approvals set. Neither the gateway's config nor a sender can loosen it. */
export interface HostApprovals {
  defaults: HostLimits;
  agents: Record<string, HostLimits>;
}

export interface SurveyedNode {
  id: string;
  name: string;
  /** Null if the node runs no commands. */
  approvals: Read<HostApprovals> | null;
}

/** What a running gateway says of itself, for `doctor`. */
export interface GatewaySurvey {
  /** The gateway redacts only the secrets that it knows of, so this is never printed or stored as it stands. */
  config: Read<{ path: string; content: Record<string, unknown> }>;
  approvals: Read<HostApprovals>;
  nodes: Read<SurveyedNode[]>;
  /** The keys of the sessions whose permission mode is `full`. */
  fullSessions: Read<string[]>;
  /** The names of the paired devices, other than ours, that may answer requests. */
  operators: Read<string[]>;
}
