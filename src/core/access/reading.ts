import type { Approval } from "../../model/approval.ts";
import type { Delivery } from "../../model/delivery.ts";
import { contentOf, isBrief } from "../cards/content.ts";
import { layOut } from "../cards/layout.ts";
import type { ChatUser } from "./approvers.ts";

export type Unread = "too-long" | "not-shown" | "offer-not-shown";

/**
 * Why this user may not allow the request, if they could not have read all of it. Pressing or reacting to a card proves
 * that it was shown, since its parts are posted first. A typed command does not, so the request must be short enough
 * for `/pending` to show in full, or its card must have reached this user. A grant also needs its label to fit on the card.
 */
export function whyUnread(
  approval: Approval,
  deliveries: readonly Delivery[],
  user: ChatUser,
  { typed, grants }: { typed: boolean; grants: boolean },
): Unread | undefined {
  const { account, conversation: here } = user;
  const { readable, showsOffers } = layOut(approval, account.adapter);
  if (!readable) return "too-long";
  if (grants && !showsOffers) return "offer-not-shown";
  if (!typed || isBrief(contentOf(approval.request))) return undefined;

  const isShown = deliveries.some(
    ({ target, conversation, messageId }) =>
      messageId !== null &&
      target.channel === account.channel &&
      (conversation?.id === here.id || (target.address.type === "user" && target.address.id === user.sender.id)),
  );
  return isShown ? undefined : "not-shown";
}
