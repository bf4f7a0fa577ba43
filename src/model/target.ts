import type { Address } from "../channel/index.ts";

/** A chat that one account can be sent to. Plain data, since deliveries and escalations store it. */
export interface Target {
  channel: string;
  accountId: string;
  to: string;
  address: Address;
}

export function accountKey({ channel, accountId }: { channel: string; accountId: string }): string {
  return `${channel}/${accountId}`;
}

/** Equal for two targets that are written alike. Others may still prove to be one chat once they are resolved. */
export function addressKey({ address }: Target): string {
  return JSON.stringify([address.type, address.id, address.threadId]);
}

export function describeTarget(target: Target): string {
  const { threadId } = target.address;
  return `${accountKey(target)} ${target.to}${threadId === undefined ? "" : ` thread ${threadId}`}`;
}
