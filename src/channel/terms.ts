// Adding a value to these lists is a breaking change, because adapters and programs switch on them.

export const DECISIONS = ["allow-once", "allow-always", "deny"] as const;
export type Decision = (typeof DECISIONS)[number];

export const KINDS = ["exec", "plugin"] as const;
export type Kind = (typeof KINDS)[number];

export const STATUSES = ["pending", "allowed", "denied", "expired", "withdrawn", "undeliverable"] as const;
export type Status = (typeof STATUSES)[number];
