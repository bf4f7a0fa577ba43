import type { ChannelError, Connection, Fault } from "../../channel/index.ts";
import type { Account } from "../../config/config.ts";
import type { PacedCall, Pacer } from "./pacer.ts";

/** What the delivery worker and the inbox need in order to send through one account. */
export interface AccountSender {
  readonly account: Account;
  readonly connection: Connection;
  readonly pacer: Pacer;
  /** The connection's error, if it means that nothing can be sent now. */
  connectionError(): ChannelError | undefined;
  /** Records a failure for admins, and returns it with secrets removed. */
  recordFailure(error: unknown): ChannelError;
}

/** Not by `instanceof`: an adapter from another package may have its own copy of `ChannelError`. */
export const faultOf = (thrown: unknown): Fault | undefined => (thrown as Partial<ChannelError> | undefined)?.fault;

/**
 * Makes one platform call when the pacer allows it. If the call is rate-limited, it pauses the other calls that the
 * limit covers, and rethrows.
 */
export async function paced<T>(
  accountSender: AccountSender,
  wanted: PacedCall,
  signal: AbortSignal,
  /** Runs once the pacer allows the call. It returns the call to make, or undefined if that is no longer needed. */
  prepare: () => Promise<(() => Promise<T>) | undefined>,
): Promise<T | undefined> {
  const release = await accountSender.pacer.acquire(wanted, signal);
  if (!release) return undefined;
  let call: (() => Promise<T>) | undefined;
  try {
    call = await prepare();
    return await call?.();
  } catch (error) {
    const fault = faultOf(error);
    if (fault?.kind === "rate-limited") accountSender.pacer.hold(wanted, fault);
    throw error;
  } finally {
    release(call !== undefined);
  }
}
