import { formatDuration } from "../../base/duration.ts";
import { type Address, ChannelError, type Connection, type Log, type State } from "../../channel/index.ts";
import type { Account } from "../../config/config.ts";
import { accountScope } from "../../connections/account.ts";
import { type SourcePlan, sourceScope } from "../../connections/source.ts";
import { safeError } from "../../connections/supervisor.ts";

export interface ProbeContext {
  /** It must be the real store's: a device's keys and a gateway's pairing are kept there. */
  state(scope: string): State;
  secrets: readonly string[];
  timeoutMs: number;
}

export interface Bot {
  /** Undefined if the adapter cannot check its credentials. */
  name: string | undefined;
  takesWebhooks: boolean;
  /** Problems that leave the account working. If the check itself fails, that is the one problem. */
  warnings(): Promise<ChannelError[]>;
  /** Left out if the adapter cannot tell. */
  reach?(address: Address): Promise<ChannelError | undefined>;
}

const SILENT: Log = { debug() {}, info() {}, warn() {} };
const refuseEvents = (): Promise<never> => Promise.reject(new Error("a check takes no events"));

/** Runs a call with a time limit. Returns its result, or its error with secrets removed. */
export async function attempt<T>(
  call: () => Promise<T>,
  { secrets, timeoutMs }: ProbeContext,
): Promise<T | ChannelError> {
  const late = Promise.withResolvers<never>();
  const timer = setTimeout(late.reject, timeoutMs, new Error(`no reply in ${formatDuration(timeoutMs)}`));
  try {
    return await Promise.race([call(), late.promise]);
  } catch (error) {
    return safeError(error, secrets);
  } finally {
    clearTimeout(timer);
  }
}

/** Checks an account's credentials. It never listens, so a running server loses no update. */
export async function probeAccount(account: Account, context: ProbeContext): Promise<Bot | ChannelError> {
  let connection: Connection;
  try {
    connection = await account.adapter.open(account.settings, {
      accountId: account.id,
      state: context.state(accountScope(account)),
      log: SILENT,
      receive: refuseEvents,
      pending: refuseEvents,
      knows: () => false,
      reveal: (standIn) => account.secretIds?.get(standIn),
    });
  } catch (error) {
    return safeError(error, context.secrets);
  }
  const name = await attempt(async () => connection.identify?.(), context);
  if (name instanceof ChannelError) return name;
  const reach = (address: Address): Promise<ChannelError | undefined> =>
    attempt(async () => void (await connection.reach?.(address)), context);
  const warnings = async (): Promise<ChannelError[]> =>
    [await attempt(async () => (await connection.warnings?.()) ?? [], context)].flat();
  return { name, takesWebhooks: connection.webhook !== undefined, warnings, ...(connection.reach && { reach }) };
}

/** Connects as the server's own device, and describes the other end. */
export async function probeSource(plan: SourcePlan, context: ProbeContext): Promise<string | ChannelError> {
  const source = await plan.open({
    state: context.state(sourceScope(plan)),
    log: SILENT,
    raised: refuseEvents,
    ended: refuseEvents,
    unconfirmed: refuseEvents,
    ran: refuseEvents,
    running: refuseEvents,
  });
  return attempt(() => source.identify(), context);
}

export function webhookRoute({ key, adapter }: Account): string {
  return `/${key}/${adapter.webhookPath}`;
}
