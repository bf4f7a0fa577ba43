import type { z } from "zod";
import type { Finding } from "../../base/finding.ts";
import { type Adapter, configId, configProxy } from "../../channel/index.ts";
import { parseUserId } from "../../config/config.ts";
import { Diagnostics } from "../../config/diagnostics.ts";
import { type Keys, keysAt, valueAt, withValue } from "../../config/keys.ts";
import { takesProxy } from "../../config/proxy.ts";
import { accountKeys, sections } from "../../config/schema.ts";
import { withoutChannel } from "../../config/secret-ids.ts";
import { KINDS } from "../../model/terms.ts";
import { agentsOf, liveAccounts, type OpenClawConfig, SHARED_BOT } from "../doctor/openclaw-config.ts";
import { ownVariables, secretOf, substitute, unsetVariable, type Variables } from "../doctor/openclaw-values.ts";

const GATEWAY_PORT = 18_789;
const OWNERS = "commands.ownerAllowFrom";
const NO_SUCH_PLATFORM = "Countersign has no such platform";
const otherIds = ({ title }: Adapter): string =>
  `${title} gives each bot its own ids, so this one means nothing to Countersign's bot; send that bot /whoami`;

/** What OpenClaw's config says about approvals, as a config of Countersign's. Every channel in it is switched off. */
export interface Carried {
  content: Keys;
  /** OpenClaw's keys that were taken. */
  taken: string[];
  left: Finding[];
}

class Carrier implements Carried {
  content: Keys = {};
  readonly taken: string[] = [];
  readonly left: Finding[] = [];
  readonly #variables: Variables;
  /** With its variables filled in. */
  readonly #openclaw: OpenClawConfig;
  readonly #adapters: readonly Adapter[];

  constructor(openclaw: OpenClawConfig, adapters: readonly Adapter[]) {
    this.#variables = { ...ownVariables(openclaw), ...process.env };
    this.#openclaw = { ...openclaw, content: keysAt(substitute(openclaw.content, this.#variables)) };
    this.#adapters = adapters;
  }

  #take(from: string, to: string[], value: unknown): void {
    if (value === undefined || Object.keys(value as object).length === 0) return;
    this.content = withValue(this.content, to, value);
    this.taken.push(from);
  }

  #leave(key: string, message: string): [] {
    this.left.push({ key, message });
    return [];
  }

  /** Skips a value that needs an unset variable, and returns whether it did. */
  #leaveIfUnset(key: string, value: unknown): boolean {
    const name = unsetVariable(value, this.#variables);
    if (name) this.#leave(key, `the variable ${name} is not set; put it in OpenClaw's .env, or export it`);
    return name !== undefined;
  }

  #adapter(name: unknown): Adapter | undefined {
    return this.#adapters.find((adapter) => adapter.name === String(name).toLowerCase());
  }

  /** Keeps the keys that the schema accepts at this path, checking each one separately. */
  #sift(from: string, keys: Keys, schema: z.ZodType, path: string[] = []): Keys {
    const kept = Object.entries(keys).filter(([key, value]) => {
      if (this.#leaveIfUnset(`${from}.${key}`, value)) return false;
      const diagnostics = new Diagnostics();
      const alone = withValue({}, [...path, key], value);
      diagnostics.parse(schema, alone, () => key);
      const isUnknown = schema.safeParse(alone).error?.issues.some(({ code }) => code === "unrecognized_keys");
      const fault = isUnknown ? "it has no meaning here" : diagnostics.errors[0]?.message;
      if (fault) this.#leave(`${from}.${key}`, fault);
      return !fault;
    });
    return Object.fromEntries(kept);
  }

  /** Converts each entry of a list with `read`. To skip an entry, `read` records why and returns `[]`. */
  #each<T>(from: string, list: unknown, read: (entry: unknown, key: string) => T | []): T[] {
    return [list ?? []].flat().flatMap((entry, index) => {
      const key = `${from}[${index}]`;
      return this.#leaveIfUnset(key, entry) ? [] : read(entry, key);
    });
  }

  #id(adapter: Adapter, entry: unknown, key: string): string | [] {
    if (adapter.idsPerBot) return this.#leave(key, otherIds(adapter));
    const { data, error } = configId.safeParse(entry);
    if (data === undefined) return this.#leave(key, error.issues[0]?.message ?? "");
    const why = data === "*" ? '"*" makes nobody an approver' : `it is not a stable ${adapter.title} id`;
    return parseUserId(adapter, data) ?? this.#leave(key, why);
  }

  gateway(): void {
    const { mode, port = GATEWAY_PORT, auth, remote, tls } = keysAt(this.#openclaw.content, "gateway");
    const [from, keys] = mode === "remote" ? ["gateway.remote", keysAt(remote)] : ["gateway.auth", keysAt(auth)];
    const url = mode === "remote" ? keys.url : `${keysAt(tls).enabled ? "wss" : "ws"}://127.0.0.1:${port}`;
    const token = secretOf(this.#openclaw, keys.token ?? "${OPENCLAW_GATEWAY_TOKEN}", this.#variables);
    if (this.#leaveIfUnset("gateway", url)) return;
    if (!sections.sources.safeParse({ openclaw: { main: { url } } }).success) {
      this.#leave("gateway", "it names no ws:// or wss:// address; add one under sources.openclaw");
      return;
    }
    this.#take("gateway", ["sources", "openclaw", "main"], { url, ...(token && { token }) });
    if (keys.password !== undefined) this.#leave(`${from}.password`, "Countersign signs in only with a token");
    if (!token) this.#leave(`${from}.token`, "it cannot be read from here; set sources.openclaw.main.token");
  }

  forwarding(): void {
    for (const kind of KINDS) {
      const from = `approvals.${kind}`;
      const { targets: written, ...keys } = keysAt(this.#openclaw.content, "approvals", kind);
      const targets = this.#each(`${from}.targets`, written, (entry, key) => this.#target(keysAt(entry), key));
      const kept = this.#sift(from, keys, sections.approvals, [kind]);
      this.#take(from, ["approvals", kind], { ...kept, ...(targets.length > 0 && { targets }) });
    }
  }

  #target({ channel, to, threadId, accountId }: Keys, key: string): Keys | [] {
    const adapter = this.#adapter(channel);
    if (!adapter) return this.#leave(key, NO_SUCH_PLATFORM);
    if (adapter.idsPerBot) return this.#leave(key, otherIds(adapter));
    const [chat, thread] = [to, threadId].map((id) => configId.safeParse(id).data);
    const isLost = threadId !== undefined && thread === undefined;
    if (chat === undefined || isLost || !adapter.parseAddress(withoutChannel(adapter, chat), thread)) {
      return this.#leave(key, `it is not a ${adapter.title} address, such as ${adapter.forms.address}`);
    }
    if (accountId !== undefined) this.#leave(`${key}.accountId`, "Countersign's own bot posts there instead");
    this.content = withValue(this.content, ["channels", adapter.name, "enabled"], false);
    return { channel: adapter.name, to: chat, ...(thread && { threadId: thread }) };
  }

  owners(): void {
    const owners = this.#each(OWNERS, valueAt(this.#openclaw.content, OWNERS.split(".")), (entry, key) => {
      const [, channel, written] = /^([\w.-]+):(.+)$/.exec(String(entry)) ?? [];
      const adapter = this.#adapter(channel);
      if (!adapter) return this.#leave(key, channel ? NO_SUCH_PLATFORM : "it names no platform");
      const id = this.#id(adapter, written, key);
      return typeof id === "string" ? `${adapter.name}:${id}` : id;
    });
    this.#take(OWNERS, OWNERS.split("."), owners);
  }

  channels(): void {
    for (const [name, channel] of Object.entries(keysAt(this.#openclaw.content, "channels"))) {
      const adapter = this.#adapter(name);
      const accounts = liveAccounts(this.#openclaw, name, adapter?.credentials);
      const usual = `channels.${name}.accounts.${keysAt(channel).defaultAccount ?? "default"}`;
      const first = accounts.find(({ key }) => key === usual) ?? accounts[0];
      if (!first || name === "defaults") continue;
      if (adapter) this.#account(adapter, first.key, first.keys);
      else this.#leave(`channels.${name}`, NO_SUCH_PLATFORM);
      for (const { key } of accounts.filter((account) => adapter && account !== first)) {
        this.#leave(key, `init sets up one bot for each platform; add others under channels.${name}.accounts`);
      }
    }
  }

  #account(adapter: Adapter, from: string, keys: Keys): void {
    const to = ["channels", adapter.name];
    const before = this.taken.length;
    for (const key of [...adapter.credentials, "tokenFile"].filter((each) => keys[each] !== undefined)) {
      this.#leave(`${from}.${key}`, SHARED_BOT.why);
    }
    for (const key of new Set(Object.values(adapter.approvers).flat())) {
      const written = key === OWNERS ? undefined : valueAt(keys, key.split("."));
      const ids = this.#each(`${from}.${key}`, written, (entry, at) => this.#id(adapter, entry, at));
      // A single value, such as a default destination, stays as it is written.
      this.#take(`${from}.${key}`, [...to, ...key.split(".")], Array.isArray(written) ? ids : ids[0] && written);
    }
    if (takesProxy(adapter) && keys.proxy) this.#proxy(`${from}.proxy`, [...to, "proxy"], keys.proxy);

    const key = `${from}.execApprovals`;
    const { approvers: _, ...native } = keysAt(keys, "execApprovals");
    if (String(native.agentFilter) === "nobody") {
      delete native.agentFilter;
      this.#leave(`${key}.agentFilter`, "it is there to keep OpenClaw's own bot quiet");
    }
    if (adapter.nativeDelivery) {
      this.#take(key, [...to, "execApprovals"], this.#sift(key, native, accountKeys, ["execApprovals"]));
    }
    if (this.taken.length > before) this.content = withValue(this.content, [...to, "enabled"], false);
  }

  #proxy(from: string, to: string[], ref: unknown): void {
    const { data: url, error } = configProxy.safeParse(secretOf(this.#openclaw, ref, this.#variables));
    if (url) this.#take(from, to, url);
    else this.#leave(from, error?.issues[0]?.message ?? `it cannot be read from here; set ${to.join(".")}`);
  }

  policy(): void {
    const execOf = (from: string, scope: Keys): Keys =>
      this.#sift(from, keysAt(scope, "tools", "exec"), sections.tools, ["exec"]);
    this.#take("tools.exec", ["tools", "exec"], execOf("tools.exec", this.#openclaw.content));
    const list = agentsOf(this.#openclaw)
      .map(({ id, key, keys }) => ({ id, tools: { exec: execOf(`${key}.tools.exec`, keys) } }))
      .filter(({ tools }) => Object.keys(tools.exec).length > 0);
    this.#take("each agent's tools.exec", ["agents", "list"], list);
  }
}

export function carryOver(openclaw: OpenClawConfig, adapters: readonly Adapter[]): Carried {
  const carrier = new Carrier(openclaw, adapters);
  carrier.gateway();
  carrier.forwarding();
  carrier.owners();
  carrier.channels();
  carrier.policy();
  return carrier;
}
