import { formatDuration } from "../base/duration.ts";
import { visibleLine } from "../base/visible.ts";
import { describeActor, utcTime } from "../core/cards/wording.ts";
import type { GrantRecord } from "../model/api.ts";
import { reachOf } from "../model/grant-entries.ts";
import type { Entry } from "../model/request-entries.ts";
import type { GrantType } from "../model/terms.ts";

const OVERRIDES: Partial<Record<GrantType, string>> = {
  "allow-all": "session override, which allows all",
  "deny-all": "session override, which denies all",
};

const timeOf = (at: string): string => utcTime(Date.parse(at));

function describeUse({ uses, lastUsedAt }: GrantRecord): string {
  if (!lastUsedAt) return "never";
  return `${uses === 1 ? "once," : `${uses} times, last`} at ${timeOf(lastUsedAt)}`;
}

export function describeGrant(grant: GrantRecord): string {
  const { id, label, type, scope, givenBy, createdAt, expiresAt } = grant;
  const facts: Entry[] = [
    ["Scope", OVERRIDES[type] ?? scope],
    ...reachOf(grant),
    ["Given", `by ${describeActor(givenBy)} at ${timeOf(createdAt)}`],
    ["Ends", `${timeOf(expiresAt)}, in ${formatDuration(Date.parse(expiresAt) - Date.now())}`],
    ["Used", describeUse(grant)],
  ];
  const lines = facts.flatMap(([name, text]) => (text ? `  ${`${name}:`.padEnd(11)}${text}` : []));
  return [`${id}  ${label}`, ...lines].map(visibleLine).join("\n");
}

export const revokedLine = ({ id, label }: GrantRecord): string => visibleLine(`Revoked ${id}: ${label}`);
