import { formatDuration } from "../base/duration.ts";
import type { Finding } from "../base/finding.ts";
import type { Adapter, Pacing } from "../channel/index.ts";
import type { Target } from "../model/target.ts";
import type { Decision, Effect, Kind, Scope, Severity } from "../model/terms.ts";
import type { Table } from "../policy/effects/row.ts";
import { isStandIn, standInFor, withoutChannel } from "./secret-ids.ts";

export interface Token {
  name: string;
  token: string;
  scopes: Scope[];
}

/** The tokens that the first start writes when the config has none. */
export const LOCAL_TOKENS = [
  { name: "request", scopes: ["request"] },
  { name: "admin", scopes: ["admin"] },
] as const satisfies Omit<Token, "token">[];

export interface Limits {
  bodyBytes: number;
  pending: number;
  waiting: number;
  requestsPerSecond: number;
}

export interface Filters {
  agentFilter: string[];
  sessionFilter: string[];
}

/** Stable ids, and the config key that they came from. */
export interface ApproverList {
  key: string;
  ids: string[];
}

/** How long a card waits before it is sent, and the config key that says so. */
export interface CardDelay {
  ms: number;
  key: string;
}

export interface NativeDelivery extends Filters {
  enabled: boolean;
  target: "dm" | "channel" | "both";
  /** It replaces the account's. */
  delay?: CardDelay;
}

/** One bot on one platform. */
export interface Account {
  /** `<channel>/<id>`. */
  key: string;
  /** Where it stands in the config, such as `channels.<channel>.accounts.<id>`. */
  path: string;
  channel: string;
  id: string;
  adapter: Adapter;
  /** What `adapter.open` takes. */
  settings: unknown;
  /** Differs between two configs when the account must connect anew. It holds secrets. */
  fingerprint: string;
  approvers: Record<Kind | "origin", ApproverList>;
  /** If the platform's ids are secret: those of its approvers and targets, by stand-in. Only the adapter reads them. */
  secretIds?: ReadonlyMap<string, string>;
  native: NativeDelivery | undefined;
  cleanupAfterResolve: boolean;
  /** How long its cards wait, unless their route says otherwise. */
  delay?: CardDelay;
  pacing: Pacing;
}

export interface Forwarding extends Filters {
  enabled: boolean;
  mode: "session" | "targets" | "both";
  targets: Target[];
  /** It replaces that of each account. */
  delay?: CardDelay;
}

/** A time after the request was raised: a fixed duration, or a fraction of the time until it expires. */
export type Delay = { ms: number } | { share: number };

export interface Match {
  kind?: Kind[];
  command?: RegExp;
  agent?: string[];
  session?: string[];
  host?: string[];
  tool?: string[];
  severity?: Severity[];
  effect?: Effect[];
}

export interface Rule {
  name: string;
  /** Set if it stands for several rules that apply together. These are their names. */
  combines?: string[];
  match: Match;
  approvers: string[] | null;
  quorum: number;
  decisions: Decision[] | null;
  remindAfter: Delay | null;
  escalate: { after: Delay; targets: Target[] }[];
}

export interface GrantSettings {
  enabled: boolean;
  /** How long a grant of each scope lasts, in ms. */
  session: number;
  project: number;
  trustSessions: boolean;
}

/** A config after every check, with secrets, accounts and addresses resolved. */
export interface Config {
  file: string;
  server: { host: string; port: number; publicUrl?: string; tokens: Token[]; limits: Limits };
  store: { url?: string; retentionDays: number };
  gateways: Record<string, { url: string; token?: string; password?: string; editPolicy: boolean }>;
  approvals: Record<Kind, Forwarding>;
  /** Each channel's default account comes before its others. */
  accounts: Account[];
  /** Every platform that could be configured, whether or not it is. The first of a name is the one in use. */
  adapters: readonly Adapter[];
  /** From `<channel>:<id>` or `token:<name>` to a name under `people`. */
  people: Map<string, string>;
  /** Each as `<channel>:<id>`. */
  owners: string[];
  rules: Rule[];
  grants: GrantSettings;
  /** The user's rows for the table of programs, as they hold for one agent. */
  programsFor(agentId: string | undefined): Table;
  commandHighlighting: boolean;
  secrets: string[];
  warnings: Finding[];
}

/** The named account, or with no name the channel's default. */
export function findAccount(accounts: readonly Account[], channel: string, id?: string): Account | undefined {
  return accounts.find((account) => account.channel === channel && (id === undefined || account.id === id));
}

/** For a secret id, this gives its stand-in. */
export function parseUserId(adapter: Adapter, entry: string): string | undefined {
  const text = withoutChannel(adapter, entry);
  if (adapter.secretIds && isStandIn(text)) return text;
  const id = entry === "*" ? undefined : adapter.parseUserId(text);
  return id && adapter.secretIds ? standInFor(adapter, id) : id;
}

/** The stand-in for text that should be a secret id. An invalid one gets one too, since it may hold a valid one. */
export function concealed(adapter: Adapter, text: string): string {
  return parseUserId(adapter, text) ?? standInFor(adapter, text);
}

export function parseTarget(account: Account, to: string, threadId?: string): Target | undefined {
  if (account.adapter.secretIds) {
    const id = threadId === undefined ? parseUserId(account.adapter, to) : undefined;
    return id === undefined ? undefined : directTo(account, id);
  }
  const address = account.adapter.parseAddress(withoutChannel(account.adapter, to), threadId);
  return address && { channel: account.channel, accountId: account.id, to, address };
}

/** A person's private chat with this account's bot. */
export function directTo({ channel, id: accountId }: Account, id: string): Target {
  return { channel, accountId, to: id, address: { type: "user", id } };
}

export function cardDelayAt(key: string, ms: number | undefined): CardDelay | undefined {
  return ms === undefined ? undefined : { ms, key };
}

export function formatDelay(delay: Delay): string {
  return "ms" in delay ? formatDuration(delay.ms) : `${+(delay.share * 100).toFixed(2)}%`;
}
