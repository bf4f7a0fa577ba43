// Each fixed list of the domain is spelt once: here, or in the adapter contract if adapters need it too.

import type { Decision } from "../channel/terms.ts";

export { DECISIONS, type Decision, KINDS, type Kind, STATUSES, type Status } from "../channel/terms.ts";

/** What a requester offers when it could not remember an Always. */
export const ONCE_OR_DENY: readonly Decision[] = ["allow-once", "deny"];

export const SEVERITIES = ["info", "warning", "critical"] as const;
export type Severity = (typeof SEVERITIES)[number];

export const CHANGE_TYPES = ["edit", "create", "overwrite", "delete"] as const;
export type ChangeType = (typeof CHANGE_TYPES)[number];

/** What a command or a tool does, from the mildest to the gravest. */
export const EFFECTS = ["read", "edit", "run", "network", "unknown", "publish", "destroy", "secret"] as const;
export type Effect = (typeof EFFECTS)[number];

/** No grant is offered for these, or covers them. */
export const GRAVE_EFFECTS: readonly Effect[] = ["publish", "destroy", "secret"];

/** How far a grant reaches, narrowest first. */
export const GRANT_SCOPES = ["session", "project"] as const;
export type GrantScope = (typeof GRANT_SCOPES)[number];

/** `allow` covers the commands or the tool that it names. The other two are overrides of a whole session. */
export const GRANT_TYPES = ["allow", "allow-all", "deny-all"] as const;
export type GrantType = (typeof GRANT_TYPES)[number];

/** Where an agent puts its own prompt to the person at the keyboard. */
export const DESK_PLACES = ["terminal", "editor"] as const;
export type DeskPlace = (typeof DESK_PLACES)[number];

/** What a command that ran without an allow went against. `quorum`: a rule's approvers had not allowed it. */
export const RAN_DESPITE = ["deny", "quorum", "expiry", "no-answer"] as const;
export type RanDespite = (typeof RAN_DESPITE)[number];

/** What a token may do. */
export const SCOPES = ["request", "read", "approvals", "admin"] as const;
export type Scope = (typeof SCOPES)[number];

export const DELIVERY_ROLES = ["card", "notice", "reminder"] as const;
export type DeliveryRole = (typeof DELIVERY_ROLES)[number];

/** `skipped`: the request ended first. `duplicate`: another delivery reached the same conversation. */
export const DELIVERY_STATES = ["queued", "posted", "closed", "failed", "skipped", "duplicate"] as const;
export type DeliveryState = (typeof DELIVERY_STATES)[number];
