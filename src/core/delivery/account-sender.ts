import type { ChannelError, Connection } from "../../channel/index.ts";
import type { Account } from "../../config/config.ts";
import type { PacedCall, Pacer } from "./pacer.ts";

/** One account, as those who send through it see it. */
export interface AccountSender {
  readonly account: Account;
  readonly connection: Connection;
  readonly pacer: Pacer;
  /** Why nothing can be sent just now, if the link knows. */
  connectionError(): ChannelError | undefined;
  /** Notes a failure for admins, and gives it back in a form that is safe to store. */
  recordFailure(error: unknown): ChannelError;
}

/** Makes one call in its turn. It obeys a `Retry-After` on behalf of everyone, and rethrows. */
export async function paced<T>(
  accountSender: AccountSender,
  wanted: PacedCall,
  signal: AbortSignal,
  /** Runs when the turn has come, and gives the call, or nothing if it is no longer needed. */
  prepare: () => Promise<(() => Promise<T>) | undefined>,
): Promise<T | undefined> {
  const release = await accountSender.pacer.acquire(wanted, signal);
  if (!release) return undefined;
  let call: (() => Promise<T>) | undefined;
  try {
    call = await prepare();
    return await call?.();
  } catch (error) {
    const { fault } = error as Partial<ChannelError>;
    if (fault?.kind === "rate-limited") accountSender.pacer.hold(wanted, fault);
    throw error;
  } finally {
    release(call !== undefined);
  }
}
