import type { Actor } from "./actor.ts";
import type { GrantOffer, GrantRef } from "./api.ts";
import type { Miss } from "./findings.ts";
import type { GrantScope, GrantType, Kind } from "./terms.ts";

/** Which of one requester's requests a grant covers. */
export interface Coverage {
  scope: GrantScope;
  /** The session's key, or the project's folder. */
  within: string;
  agentId: string | null;
  kind: Kind;
  host: string | null;
  /** The plugin's id and the tool's name, as JSON. Null for commands. */
  tool: string | null;
  /** Empty for a session override, which also holds for both kinds and every host. */
  allows: Pick<Miss, "name" | "effects">[];
}

export interface Offer extends GrantOffer {
  coverage: Coverage;
}

/** An offer as an approval keeps it, with how long the grant would last. */
export interface TimedOffer extends Offer {
  lastsMs: number;
}

/** A grant or a session override that has not ended. Times are epoch ms. */
export interface Grant extends Coverage {
  id: string;
  type: GrantType;
  label: string;
  /** Such as `token:laptop` or `source:main`. */
  requester: string;
  givenBy: Actor;
  approvalId: string;
  /** Who could answer the request on which it was given: the accounts, the origin chat and the rule's people. */
  audience: { accounts: string[]; origin: string | null; people: string[] | null };
  createdAt: number;
  expiresAt: number;
  uses: number;
  lastUsedAt: number | null;
}

/** How each offer's label ends. */
export const SCOPE_WORDS: Readonly<Record<GrantScope, string>> = {
  session: "for this session",
  project: "in this project",
};

export function grantRef({ id, label, givenBy }: GrantRef): GrantRef {
  return { id, label, givenBy };
}
