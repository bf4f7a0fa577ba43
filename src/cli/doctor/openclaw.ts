import type { Adapter } from "../../channel/index.ts";
import type { Config } from "../../config/config.ts";
import { type Keys, keysAt, valueAt } from "../../config/keys.ts";
import { ConfigError } from "../../model/config-file.ts";
import { type Finding, fromKey, ok, problem } from "./finding.ts";
import {
  agentsOf,
  liveAccounts,
  type OpenClawConfig,
  readOpenClaw,
  SHARED_BOT,
  sharedCredential,
  usualOpenClawPath,
} from "./openclaw-config.ts";

const KEEP_ALIVE = 'execApprovals: { enabled: true, approvers: ["<your id>"], agentFilter: ["nobody"] }';

/** OpenClaw's approver rules are the ones that the adapters declare. */
function takesApprovals(adapter: Adapter, keys: Keys, { content }: OpenClawConfig): boolean {
  const listAt = (value: unknown, key: string): string[] => [valueAt(value, key.split(".")) ?? []].flat().map(String);
  const entries = adapter.approvers.exec.flatMap((key) => listAt(key.startsWith("commands.") ? content : keys, key));
  const isEnabled = keysAt(keys, "execApprovals").enabled ?? adapter.nativeDelivery === "auto";
  return Boolean(isEnabled) && entries.some((entry) => adapter.parseUserId(entry.replace(`${adapter.name}:`, "")));
}

function cancelledTurns(openclaw: OpenClawConfig, adapters: readonly Adapter[]): Finding[] {
  return adapters
    .filter(({ nativeDelivery }) => nativeDelivery)
    .flatMap((adapter) =>
      liveAccounts(openclaw, adapter.name, adapter.credentials)
        .filter(({ keys }) => !takesApprovals(adapter, keys, openclaw))
        .map(({ key }) =>
          problem(
            "warning",
            `OpenClaw's ${key}`,
            "a request from a turn that began there is cancelled when the turn ends, before anyone can answer",
            `in ${openclaw.path}, give it ${KEEP_ALIVE}`,
          ),
        ),
    );
}

/** An agent's own settings come before those for all. */
function neverAsks(openclaw: OpenClawConfig): Finding[] {
  const agents = agentsOf(openclaw).map(({ key, keys }) => ({ key: `${key}.tools.exec`, keys }));
  return (agents.length > 0 ? agents : [{ key: "tools.exec", keys: {} }]).flatMap(({ key, keys }) => {
    const [own, shared] = [keysAt(keys, "tools", "exec"), keysAt(openclaw.content, "tools", "exec")];
    const security = own.mode ?? own.security ?? shared.mode ?? shared.security ?? "full";
    if (security !== "full" || (own.ask ?? shared.ask) === "always") return [];
    const cause = "commands run unasked, unless the host's approvals are stricter";
    return problem("warning", `OpenClaw's ${key}`, cause, "run openclaw exec-policy preset cautious");
  });
}

function traps(config: Config, openclaw: OpenClawConfig, adapters: readonly Adapter[]): Finding[] {
  const shared = config.accounts.flatMap((account) => {
    const key = sharedCredential(openclaw, account);
    return key ? problem("failure", `${account.path}.${key}`, SHARED_BOT.cause, SHARED_BOT.mend) : [];
  });
  if (Object.keys(config.gateways).length > 0) {
    return [...shared, ...cancelledTurns(openclaw, adapters), ...neverAsks(openclaw)];
  }
  const cause = "no gateway is configured, so none of OpenClaw's requests arrive here";
  return [...shared, problem("warning", "sources.openclaw", cause, "add the gateway's url and token there")];
}

/** What in OpenClaw's own config keeps a card or an answer from arriving. */
export function checkOpenClaw(config: Config, adapters: readonly Adapter[], flag: string | undefined): Finding[] {
  const path = flag ?? usualOpenClawPath();
  if (path === undefined) return [];
  try {
    const findings = traps(config, readOpenClaw(path), adapters);
    return findings.length > 0 ? findings : [ok(path, "it shares no bot, and keeps its requests open for an answer")];
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    const level = flag === undefined ? "warning" : "failure";
    return error.findings.map((finding) => fromKey(level, finding, path));
  }
}
