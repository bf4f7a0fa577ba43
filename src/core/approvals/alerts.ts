import { type Config, directTo, findAccount } from "../../config/config.ts";
import type { Actor } from "../../model/actor.ts";
import type { Approval } from "../../model/approval.ts";
import type { Delivery } from "../../model/delivery.ts";
import { accountKey, addressKey } from "../../model/target.ts";
import { deliveriesOf, insertDeliveries } from "../../store/deliveries.ts";
import type { Transaction } from "../../store/transaction.ts";
import { idsOn } from "../access/approvers.ts";
import { EDIT_WINDOW_MS } from "./changes.ts";
import { newDelivery } from "./destinations.ts";

type Chat = Pick<Delivery, "target" | "conversation">;

/** Where the denier will see a message. We do not know which card they answered on. */
function chatsOf(config: Config, denier: Actor, cards: readonly Chat[]): readonly Chat[] {
  const account = findAccount(config.accounts, denier.channel, denier.accountId);
  const nearby = account ? cards.filter(({ target }) => accountKey(target) === account.key) : cards;
  const own = nearby.find(
    ({ target: { channel, address } }) =>
      address.type === "user" && idsOn(config, denier, channel).includes(address.id),
  );
  if (own) return [own];
  // A token has no chat of its own.
  if (!account) return cards;
  const shared = nearby.filter(({ target }) => target.address.type !== "user");
  return shared.length > 0 ? shared : [{ target: directTo(account, denier.id), conversation: null }];
}

/** An alert is a new message, since an edit of the card would notify nobody. */
async function queueAlerts(
  config: Config,
  tx: Transaction,
  approval: Approval,
  because: string,
  choose: (cards: Delivery[]) => readonly Chat[],
): Promise<void> {
  const deliveries = await deliveriesOf(tx.db, approval.id);
  const cards = deliveries.filter(
    ({ role, state, target }) =>
      role === "card" &&
      state !== "failed" &&
      state !== "duplicate" &&
      findAccount(config.accounts, target.channel, target.accountId),
  );
  const placeOf = ({ target, conversation }: Chat): string =>
    accountKey(target) + (conversation ? JSON.stringify([conversation.id, conversation.threadId]) : addressKey(target));
  const chats = new Map(choose(cards).map((chat) => [placeOf(chat), chat]));
  const alerts = [...chats.values()].map(({ target, conversation }, index) => ({
    ...newDelivery(approval, deliveries.length + index, "notice", { ...target, because }, tx.now),
    conversation,
    deadline: tx.now + EDIT_WINDOW_MS,
    isAlert: true,
  }));
  await insertDeliveries(tx, alerts);
}

/** Tells whoever denied a request that it then ran. */
export function alertDenier(config: Config, tx: Transaction, approval: Approval, denier: Actor): Promise<void> {
  return queueAlerts(config, tx, approval, "it ran despite a deny", (cards) => chatsOf(config, denier, cards));
}

/** Tells each chat that was to be asked that the rule was passed over, whether or not its card had arrived. */
export function alertApprovers(config: Config, tx: Transaction, approval: Approval): Promise<void> {
  const because = `the rule ${approval.rule?.name} was passed over`;
  return queueAlerts(config, tx, approval, because, (cards) => cards.filter(({ isExtra }) => !isExtra));
}
