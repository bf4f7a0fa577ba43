import { atMost } from "../base/timing.ts";
import type { Connection, Host } from "../channel/index.ts";
import type { Account } from "../config/config.ts";
import { isListed } from "../core/access/approvers.ts";
import type { Core } from "../core/approvals/core.ts";
import { summaryOf } from "../core/cards/content.ts";
import { Inbox } from "../core/chat/inbox.ts";
import { COMMANDS } from "../core/chat/menu.ts";
import { pendingFor } from "../core/chat/pending.ts";
import { Replier } from "../core/chat/replier.ts";
import type { AccountSender } from "../core/delivery/account-sender.ts";
import { keepLists } from "../core/delivery/list-worker.ts";
import { Pacer } from "../core/delivery/pacer.ts";
import { DeliveryWorker } from "../core/delivery/worker.ts";
import { makeAllDue } from "../store/deliveries.ts";
import { Supervisor, type SupervisorContext } from "./supervisor.ts";

const FINISH_REPLIES_MS = 500;

/** An account or a source that has been started. */
export interface RunningConnection {
  supervisor: Supervisor;
  connection?: Connection;
  stop(): Promise<void>;
}

export const accountScope = (account: Account): string => `account ${account.key}`;

/** Opens an account's adapter, and connects it to an inbox for answers and a worker for deliveries. */
export async function startAccount(
  core: Core,
  opened: Account,
  context: SupervisorContext,
): Promise<RunningConnection> {
  const { store } = core;
  const supervisor = new Supervisor(opened.key, "account", context);
  // Look the account up each time, since a reload can change its approvers without reconnecting it.
  const current = (): Account => core.config.accounts.find(({ key }) => key === opened.key) ?? opened;

  const host: Host = {
    accountId: opened.id,
    state: supervisor.state(accountScope(opened)),
    log: context.log,
    commands: COMMANDS,
    receive: (event) => inbox.receive(event),
    knows: (userId) => isListed(current(), userId),
    reveal: (standIn) => current().secretIds?.get(standIn),
    async pending(sender, conversation) {
      const approvals = await pendingFor(core, { account: current(), sender, conversation });
      return approvals.map(({ shortId, request }) => ({ shortId, summary: summaryOf(request) }));
    },
  };
  const connection = await opened.adapter.open(opened.settings, host).catch(brokenConnection);
  const accountSender: AccountSender = {
    get account() {
      return current();
    },
    connection,
    pacer: new Pacer(opened.pacing),
    connectionError: () => supervisor.connectionError,
    recordFailure: (error) => supervisor.recordFailure(error),
  };
  const stopping = new AbortController();
  const replier = new Replier(accountSender, stopping.signal);
  const inbox = new Inbox(core, accountSender, replier);

  void supervisor.run({
    listen: (session) => connection.listen(session),
    async work(signal) {
      await Promise.all([
        new DeliveryWorker(core, accountSender, signal).run(),
        keepLists(core, accountSender, signal),
      ]);
    },
    onReady: () => void store.write((tx) => makeAllDue(tx, opened.key)).catch(accountSender.recordFailure),
  });
  return {
    supervisor,
    connection,
    async stop() {
      await atMost(FINISH_REPLIES_MS, replier.idle());
      stopping.abort();
      await supervisor.stop();
    },
  };
}

/** Stands in for an adapter that failed to open, so that only its account fails and the others still start. */
function brokenConnection(error: unknown): Connection {
  const fail = (): Promise<never> => Promise.reject(error);
  return { listen: fail, resolve: fail, post: fail, update: fail, remove: fail };
}
