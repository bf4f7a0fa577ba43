import type { Conversation, Sender } from "../../channel/index.ts";
import type { Account, Config } from "../../config/config.ts";
import { type Actor, identityOf } from "../../model/actor.ts";
import type { Approval } from "../../model/approval.ts";
import type { Delivery } from "../../model/delivery.ts";
import { accountKey, addressKey } from "../../model/target.ts";
import type { Scope } from "../../model/terms.ts";
import { originAccount, originTarget } from "../routing/route.ts";

/** Someone in a chat. */
export interface ChatUser {
  account: Account;
  sender: Sender;
  conversation: Conversation;
}

export function hasScope(scopes: readonly Scope[], scope: Scope): boolean {
  return scopes.includes(scope) || scopes.includes("admin");
}

/** Whether any of the account's lists names this id. It says nothing of a particular request. */
export function isListed(account: Account, userId: string): boolean {
  return Object.values(account.approvers).some(({ ids }) => ids.includes(userId));
}

function isInOriginChat(config: Config, approval: Approval, deliveries: readonly Delivery[], user: ChatUser): boolean {
  const { account, sender, conversation } = user;
  const origin = originTarget(config, approval.request);
  if (!origin || accountKey(origin) !== account.key) return false;
  if (origin.address.type === "user") return conversation.direct && origin.address.id === sender.id;
  // The origin may be an alias, so compare with the conversation that its delivery resolved it to.
  const resolved = deliveries.find(
    ({ target }) => accountKey(target) === account.key && addressKey(target) === addressKey(origin),
  )?.conversation;
  return conversation.id === (resolved?.id ?? origin.address.id);
}

/** Whether this user may answer this approval, by the account's current approver lists. `ruleAdmits` may narrow it. */
export function isApprover(
  config: Config,
  approval: Approval,
  deliveries: readonly Delivery[],
  user: ChatUser,
): boolean {
  const { account, sender } = user;
  const isRouted =
    deliveries.some(({ target }) => accountKey(target) === account.key) ||
    originAccount(config, approval.request)?.key === account.key;
  if (!sender.human || !isRouted) return false;
  return (
    account.approvers[approval.kind].ids.includes(sender.id) ||
    (account.approvers.origin.ids.includes(sender.id) && isInOriginChat(config, approval, deliveries, user))
  );
}

export function personOf(config: Config, actor: Pick<Actor, "channel" | "id">): string | null {
  return config.people.get(identityOf(actor)) ?? null;
}

/** Every id of the actor's person, as `<channel>:<id>`. */
export function identitiesOf(config: Config, actor: Actor): string[] {
  const person = personOf(config, actor);
  return person === null
    ? [identityOf(actor)]
    : [...config.people].flatMap(([id, name]) => (name === person ? id : []));
}

/** The ids that the actor's person has on one platform. */
export function idsOn(config: Config, actor: Actor, channel: string): string[] {
  return identitiesOf(config, actor).flatMap((identity) =>
    identity.startsWith(`${channel}:`) ? identity.slice(channel.length + 1) : [],
  );
}
