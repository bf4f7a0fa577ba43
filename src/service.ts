import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { describeFinding } from "./base/finding.ts";
import { errorsWithoutRepeats, forConnection, type Logger, redact, withoutSecrets } from "./base/log.ts";
import { atMost, pause } from "./base/timing.ts";
import { clip } from "./base/visible.ts";
import type { Adapter } from "./channel/index.ts";
import { URL_FILE } from "./client/locate.ts";
import type { Config, Token } from "./config/config.ts";
import { startAccount } from "./connections/account.ts";
import { ConnectionSet, type WantedConnection } from "./connections/connection-set.ts";
import { removalCheck } from "./connections/removals.ts";
import { type FailedReload, ReplicaStatus } from "./connections/replica-status.ts";
import { startSource } from "./connections/source.ts";
import type { SupervisorContext } from "./connections/supervisor.ts";
import type { Core } from "./core/approvals/core.ts";
import { grantUpkeep } from "./core/approvals/grants/upkeep.ts";
import { runTimers } from "./core/approvals/timers.ts";
import { logAudit } from "./core/audit/log.ts";
import { prune } from "./core/audit/prune.ts";
import { RefusalLog } from "./core/audit/refusals.ts";
import { auditConfig } from "./core/audit/settings.ts";
import { ConfigError, type ConfigFile } from "./model/config-file.ts";
import { configure, gatewayConnectionName, sourcesOf } from "./platforms.ts";
import { startServer } from "./server/app.ts";
import type { ServerContext } from "./server/context.ts";
import { listCheck } from "./server/list-check.ts";
import { localTokens } from "./server/local-tokens.ts";
import { Metrics } from "./server/metrics.ts";
import { policyAuditor } from "./server/policy-auditor.ts";
import { openDatabase, storeLocation } from "./store/open.ts";
import { Store } from "./store/store.ts";

const PRUNE_EVERY_MS = 3_600_000;
const POLICY_EVERY_MS = 1000;
const GRANTS_EVERY_MS = 1000;
const REMOVALS_EVERY_MS = 500;
const RETRY_MS = 1000;
const MAX_REASONS = 20;

export interface ServiceOptions {
  file: ConfigFile;
  stateDir: string;
  log: Logger;
  adapters?: readonly Adapter[];
  /** The config leaves out accounts that still exist, as in `init`, so their requests and grants are left alone. */
  isPartial?: boolean;
  /** The clock that deadlines, reminders and retries go by, in epoch ms. */
  now?: () => number;
}

export interface Service {
  url: string;
  context: ServerContext;
  /** Rejects with a `ConfigError`, and keeps the old config, if the new one is wrong or cannot be read. */
  reload(read: () => ConfigFile): Promise<void>;
  close(): Promise<void>;
}

function wantedConnections({ core, replicas, metrics, log }: ServerContext): WantedConnection[] {
  const contextOf = (name: string): SupervisorContext => ({
    store: core.store,
    log: forConnection(log, name),
    secrets: () => core.config.secrets,
    onChange: replicas.changed,
    onFailure: (connection, code) => metrics.countFailure(connection, code),
  });
  return [
    ...core.config.accounts.map((account) => ({
      name: account.key,
      fingerprint: account.fingerprint,
      start: () => startAccount(core, account, contextOf(account.key)),
    })),
    ...sourcesOf(core.config).map((source) => ({
      name: source.connectionName,
      fingerprint: source.fingerprint,
      start: () => startSource(core, source, contextOf(source.connectionName)),
    })),
  ];
}

function runBackgroundTasks(
  { core, replicas, log, stateDir }: ServerContext,
  isPartial: boolean,
  endGrants: () => Promise<void>,
  signal: AbortSignal,
): Promise<unknown> {
  const logError = errorsWithoutRepeats(log);
  const repeat = async (task: () => Promise<void>, everyMs: number): Promise<void> => {
    while (!signal.aborted) {
      await task().catch((error: Error) => signal.aborted || logError(error));
      await pause(everyMs, signal);
    }
  };
  return Promise.all([
    repeat(() => runTimers(core, signal), RETRY_MS),
    repeat(policyAuditor(core.store, stateDir), POLICY_EVERY_MS),
    repeat(endGrants, GRANTS_EVERY_MS),
    repeat(() => prune(core.store, core.config.store.retentionDays), PRUNE_EVERY_MS),
    !isPartial && repeat(removalCheck(core, replicas, gatewayConnectionName, signal), REMOVALS_EVERY_MS),
    core.store.isShared && replicas.share(signal),
  ]);
}

/** What a reload cannot change. */
function fixedAtStart({ server, store }: Config): Record<string, unknown> {
  const { bodyBytes, requestsPerSecond } = server.limits;
  return {
    "server.host": server.host,
    "server.port": server.port,
    "server.limits.bodyBytes": bodyBytes,
    "server.limits.requestsPerSecond": requestsPerSecond,
    "store.url": store.url,
  };
}

function failedReload(error: Error, secrets: readonly string[]): FailedReload {
  const reasons = error instanceof ConfigError ? error.findings.map(describeFinding) : [error.message];
  const shown = reasons.slice(0, MAX_REASONS).map((reason) => clip(redact(reason, secrets), 1000));
  const more = reasons.length > MAX_REASONS ? [`and ${reasons.length - MAX_REASONS} more`] : [];
  return { at: new Date().toISOString(), reasons: [...shown, ...more] };
}

/** The composition root. It resolves once the API is served; accounts and sources go on connecting. */
export async function startService(options: ServiceOptions): Promise<Service> {
  const { file, stateDir, adapters, log: rawLog, isPartial = false, now = Date.now } = options;
  const first = await configure(file, { adapters });
  mkdirSync(stateDir, { recursive: true, mode: 0o700 });
  const onError = (error: Error): void => log.error(error.message);
  const database = await openDatabase(storeLocation(first.store.url, stateDir), { serve: true, onError });
  const store = new Store(database, now, onError);

  const connections = new ConnectionSet();
  const replicas = new ReplicaStatus(store, () => connections.all.map(({ supervisor }) => supervisor.status));
  const core: Core = {
    store,
    config: first,
    refusals: new RefusalLog(),
    hasOperator: () => replicas.hasOperator,
    isOnDenyOrAskList: listCheck(stateDir),
  };
  const endGrants = grantUpkeep(store);
  const log = withoutSecrets(rawLog, () => core.config.secrets);
  let tokens: readonly Token[] = [];
  const context: ServerContext = {
    core,
    replicas,
    connections,
    metrics: new Metrics(),
    log,
    stateDir,
    tokens: () => tokens,
  };
  store.onAudit((entry) => {
    logAudit(log, entry);
    context.metrics.observe(entry);
  });

  const applyConfig = async (config: Config, content: unknown, cause: "start" | "reload"): Promise<void> => {
    tokens = config.server.tokens.length > 0 ? config.server.tokens : localTokens(stateDir);
    core.config = config;
    replicas.noteReload(undefined);
    for (const warning of config.warnings) log.warn(describeFinding(warning));
    // Only log a failure: a config that removes an approver must take effect even while the store is unavailable.
    const writes = [auditConfig(store, content, cause), endGrants(isPartial ? undefined : config)];
    await Promise.all(writes.map((write) => write.catch(onError)));
  };
  const server = await applyConfig(first, file.content, "start")
    .then(() => startServer(context))
    .catch(async (error: unknown) => {
      await store.close();
      throw error;
    });
  writeFileSync(join(stateDir, URL_FILE), `${server.url}\n`, { mode: 0o600 });

  const stopping = new AbortController();
  const backgroundTasks = runBackgroundTasks(context, isPartial, endGrants, stopping.signal);
  await connections.reconcile(wantedConnections(context));

  let reloads: Promise<unknown> = Promise.resolve();
  const reload = async (read: () => ConfigFile): Promise<void> => {
    const next = read();
    const config = await configure(next, { adapters });
    if (stopping.signal.aborted) return;
    for (const [key, value] of Object.entries(fixedAtStart(config))) {
      if (!isDeepStrictEqual(value, fixedAtStart(first)[key]))
        config.warnings.push({ key, message: "the change takes effect at the next start" });
    }
    await applyConfig(config, next.content, "reload");
    await connections.reconcile(wantedConnections(context));
  };
  const reloadAndNote = async (read: () => ConfigFile): Promise<void> => {
    const old = core.config;
    try {
      await reload(read);
    } catch (error) {
      if (core.config === old) replicas.noteReload(failedReload(error as Error, old.secrets));
      throw error;
    }
  };
  return {
    url: server.url,
    context,
    reload(read) {
      const done = reloads.then(() => reloadAndNote(read));
      reloads = done.catch(() => {});
      return done;
    },
    async close() {
      stopping.abort();
      await Promise.all([
        server.close(),
        reloads.then(() => connections.reconcile([])),
        atMost(RETRY_MS, backgroundTasks),
      ]);
      await store.close();
    },
  };
}
