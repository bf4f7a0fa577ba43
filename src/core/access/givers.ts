import { type Config, findAccount, LOCAL_TOKENS } from "../../config/config.ts";
import { type Actor, identityOf } from "../../model/actor.ts";
import type { Approval } from "../../model/approval.ts";
import type { Grant } from "../../model/grant.ts";
import { accountKey, addressKey } from "../../model/target.ts";
import { KINDS, type Kind } from "../../model/terms.ts";
import { originAccount, originTarget, route } from "../routing/route.ts";
import { hasScope, personOf } from "./approvers.ts";

type Audience = Grant["audience"];
type Identity = Pick<Actor, "channel" | "id" | "accountId">;

/** Who is asked about this request, whether or not its cards were sent. An escalation's people cannot answer yet. */
export function audienceOf(config: Config, { request, rule }: Approval): Audience {
  const targets = route(config, request).destinations;
  const origin = originTarget(config, request);
  return {
    accounts: [...new Set(targets.map(accountKey).concat(originAccount(config, request)?.key ?? []))],
    origin: origin ? `${accountKey(origin)} ${addressKey(origin)}` : null,
    people: rule?.approvers ?? null,
  };
}

export function isOwner(config: Config, who: Identity): boolean {
  return config.owners.includes(identityOf(who));
}

/** Where this person may answer requests of a kind: wherever their account is asked, or only in a request's own chat. */
export function standingOf(config: Config, who: Identity, kind: Kind): "approver" | "origin" | undefined {
  if (who.channel === "token") {
    const tokens = config.server.tokens.length > 0 ? config.server.tokens : LOCAL_TOKENS;
    return tokens.some(({ name, scopes }) => name === who.id && hasScope(scopes, "approvals")) ? "approver" : undefined;
  }
  const approvers = findAccount(config.accounts, who.channel, who.accountId)?.approvers;
  if (approvers?.[kind].ids.includes(who.id)) return "approver";
  return approvers?.origin.ids.includes(who.id) ? "origin" : undefined;
}

/** Whether this person could answer a request with that audience. `chat` is the origin chat that they are known to be in. */
export function couldAnswer(
  config: Config,
  who: Identity,
  kind: Kind,
  audience: Audience,
  chat?: string | null,
): boolean {
  const standing = standingOf(config, who, kind);
  const person = personOf(config, who);
  if (!standing || (audience.people && (person === null || !audience.people.includes(person)))) return false;
  if (who.accountId === undefined) return true;
  const account = accountKey({ channel: who.channel, accountId: who.accountId });
  return audience.accounts.includes(account) && (standing === "approver" || (!!chat && chat === audience.origin));
}

/** Why this config no longer permits the grant. Undefined if it does. */
export function whyLapsed(config: Config, { type, kind, givenBy }: Grant): string | undefined {
  const kinds = type === "allow" ? [kind] : KINDS;
  if (!kinds.some((each) => standingOf(config, givenBy, each))) return "its giver is no longer an approver";
  if (type === "allow") return config.grants.enabled ? undefined : "grants.enabled is off";
  if (!isOwner(config, givenBy)) return "its giver is no longer an owner";
  return type === "allow-all" && !config.grants.trustSessions ? "grants.trustSessions is off" : undefined;
}
