import type { Approval } from "../../model/approval.ts";
import type { Delivery } from "../../model/delivery.ts";
import { briefBlocks } from "../cards/content.ts";
import { isLong, layOut } from "../cards/layout.ts";
import type { ChatUser } from "./approvers.ts";

export type Unread = "too-long" | "not-shown" | "offer-not-shown";

/**
 * Why this user may not allow the request, if they could not have read all of it. Pressing or reacting to a card proves
 * that it was shown, since its file or parts are posted first. A typed command does not, so the request must be short enough
 * for `/pending` to show in full, or its card must have reached this user. A grant also needs its label to fit on the card.
 */
export function whyUnread(
  approval: Approval,
  deliveries: readonly Delivery[],
  user: ChatUser,
  { typed, grants, always }: { typed: boolean; grants: boolean; always: boolean },
): Unread | undefined {
  const { account, conversation: here } = user;
  const reached = deliveries.filter(
    ({ target, conversation }) =>
      target.channel === account.channel &&
      (conversation?.id === here.id || (target.address.type === "user" && target.address.id === user.sender.id)),
  );
  const cards = reached.filter(({ messageId }) => messageId !== null);
  const shown = cards.length > 0 ? cards : reached;
  const files = shown.length === 0 || shown.some(({ fileRefused }) => !fileRefused);
  const layout = layOut(approval, account.adapter, { files });
  if (!layout.readable) return "too-long";
  // A card with nothing ahead of it could only be denied, as when its adapter took no files at the time.
  if (isLong(layout) && cards.length > 0 && reached.every(({ partIds }) => partIds.length === 0)) return "too-long";
  if ((grants && !layout.showsOffers) || (always && layout.hidesAlways)) return "offer-not-shown";
  if (!typed || cards.length > 0) return undefined;
  return !isLong(layout) && briefBlocks(approval.request) ? undefined : "not-shown";
}
