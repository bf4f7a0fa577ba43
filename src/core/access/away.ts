import type { Config } from "../../config/config.ts";
import { type Actor, identityOf } from "../../model/actor.ts";
import type { Approval } from "../../model/approval.ts";
import { ruleAdmits } from "../../model/approval.ts";
import { accountKey, addressKey, type Target } from "../../model/target.ts";
import { KINDS } from "../../model/terms.ts";
import { originTarget } from "../routing/route.ts";
import { identitiesOf, idsOn, personOf } from "./approvers.ts";
import { standingOf } from "./givers.ts";

/** Whether the config lets them say `away`. What they said counts only for as long as it does. */
export function maySayAway(config: Config, actor: Actor): boolean {
  return KINDS.some((kind) => standingOf(config, actor, kind));
}

/** A token that is nobody's under `people`, such as the one that the local CLI uses. */
export function speaksForEveryone(config: Config, actor: Actor): boolean {
  return actor.channel === "token" && personOf(config, actor) === null;
}

/** Whether this person's `away` lifts a card's delay. It does where they could answer it, but never in another's direct chat. */
export function liftsDelay(config: Config, away: Actor, { kind, rule, request }: Approval, target: Target): boolean {
  if (!maySayAway(config, away)) return false;
  if (speaksForEveryone(config, away)) return true;
  if (!ruleAdmits(rule, personOf(config, away), "deny")) return false;

  const { channel, accountId, address } = target;
  const origin = originTarget(config, request);
  const isOrigin = origin && accountKey(origin) === accountKey(target) && addressKey(origin) === addressKey(target);
  return idsOn(config, away, channel).some((id) => {
    const standing = standingOf(config, { channel, accountId, id }, kind);
    const mayAnswer = standing === "approver" || (standing === "origin" && isOrigin);
    return mayAnswer && (address.type !== "user" || address.id === id);
  });
}

/** Whether one's `back` ends the other's `away`. Someone who works alone can so say each wherever they happen to be. */
export function endsAway(config: Config, back: Actor, away: Actor): boolean {
  return (
    speaksForEveryone(config, back) ||
    speaksForEveryone(config, away) ||
    identitiesOf(config, back).includes(identityOf(away))
  );
}
