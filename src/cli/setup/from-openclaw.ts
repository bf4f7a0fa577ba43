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
import { isNobody } from "../doctor/openclaw-approvers.ts";
import { agentsOf, liveAccounts, type OpenClawConfig, SHARED_BOT } from "../doctor/openclaw-config.ts";
import { ownVariables, secretOf, substitute, unsetVariable, type Variables } from "../doctor/openclaw-values.ts";
import { GATEWAY_SECRETS, isLiteral } from "../doctor/secret-keys.ts";

const GATEWAY_PORT = 18_789;
const OWNERS = "commands.ownerAllowFrom";
const KEEPS_QUIET = "it is there to keep OpenClaw's own bot quiet";
const NO_SUCH_PLATFORM = "Countersign has no such platform";
const otherIds = ({ title }: Adapter): string =>
  `${title} gives each bot its own ids, so this one means nothing to Countersign's bot; send that bot /whoami`;

const addressOf = (url: unknown): string =>
  new URL(String(url)).href.replace(/\/\/(localhost|\[::1\])(?=[:/])/, "//127.0.0.1");

/** What OpenClaw's config says about approvals, in a config of Countersign's. Each channel that it adds is switched off. */
export interface Carried {
  content: Keys;
  /** OpenClaw's keys that were taken. */
  taken: string[];
  left: Finding[];
}

class Carrier implements Carried {
  content: Keys;
  readonly taken: string[] = [];
  readonly left: Finding[] = [];
  readonly #variables: Variables;
  /** With its variables filled in. */
  readonly #openclaw: OpenClawConfig;
  readonly #adapters: readonly Adapter[];

  readonly #existing: Keys | undefined;

  constructor(openclaw: OpenClawConfig, adapters: readonly Adapter[], existing: Keys | undefined) {
    this.content = existing ?? {};
    this.#existing = existing;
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

  /** Skips a section that the existing config has, and returns whether it did. A blend of two could ask the wrong people. */
  #leaveIfSet(key: string, to: string[]): boolean {
    const isSet = valueAt(this.#existing, to) !== undefined;
    if (isSet) this.#leave(key, `the config has ${to.join(".")} already, and that stays as it is`);
    return isSet;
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
    if (this.#leaveIfUnset("gateway", url)) return;
    if (!sections.sources.safeParse({ openclaw: { main: { url } } }).success) {
      this.#leave("gateway", "it names no ws:// or wss:// address; add one under sources.openclaw");
      return;
    }
    const sources = keysAt(this.#existing, "sources", "openclaw");
    const same = Object.keys(sources).find((name) => addressOf(keysAt(sources, name).url) === addressOf(url));
    if (same !== undefined && this.#leaveIfSet("gateway", ["sources", "openclaw", same])) return;

    let name = "main";
    for (let number = 2; name in sources; number += 1) name = `main-${number}`;
    const to = ["sources", "openclaw", name];
    this.#take("gateway", to, { url, ...(keys.mode !== "none" && this.#gatewaySecret(from, keys, to.join("."))) });
  }

  /** With no mode, OpenClaw takes whichever of the two is set. A trusted proxy's local clients use the password. */
  #gatewaySecret(from: string, keys: Keys, to: string): Keys {
    const variableOf = (key: string): string => `OPENCLAW_GATEWAY_${key.toUpperCase()}`;
    const set =
      GATEWAY_SECRETS.find((key) => keys[key] !== undefined) ??
      GATEWAY_SECRETS.find((key) => this.#variables[variableOf(key)]);
    const key = (keys.mode ?? set ?? "token") === "token" ? "token" : "password";
    const secret = secretOf(this.#openclaw, keys[key] ?? `\${${variableOf(key)}}`, this.#variables);
    if (secret && isLiteral(secret)) return { [key]: secret };
    const why = secret
      ? `it would read as a reference here; put it in a file, and set ${to}.${key} to "file:PATH"`
      : `it cannot be read from here; set ${to}.${key}`;
    this.#leave(`${from}.${key}`, why);
    return {};
  }

  forwarding(): void {
    for (const kind of KINDS) {
      const from = `approvals.${kind}`;
      const section = valueAt(this.#openclaw.content, ["approvals", kind]);
      if (section === undefined || this.#leaveIfSet(from, ["approvals", kind])) continue;
      const { targets: written, ...keys } = keysAt(section);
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
    if (valueAt(this.#existing, ["channels", adapter.name]) === undefined) {
      this.content = withValue(this.content, ["channels", adapter.name, "enabled"], false);
    }
    return { channel: adapter.name, to: chat, ...(thread && { threadId: thread }) };
  }

  owners(): void {
    const listed = valueAt(this.#openclaw.content, OWNERS.split("."));
    if (listed === undefined || this.#leaveIfSet(OWNERS, OWNERS.split("."))) return;
    const owners = this.#each(OWNERS, listed, (entry, key) => {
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
      if (!first || name === "defaults" || this.#leaveIfSet(`channels.${name}`, ["channels", name])) continue;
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
    const isQuiet = String(keysAt(keys, "execApprovals").agentFilter) === "nobody";
    for (const key of [...adapter.credentials, "tokenFile"].filter((each) => keys[each] !== undefined)) {
      this.#leave(`${from}.${key}`, SHARED_BOT.why);
    }
    for (const key of new Set(Object.values(adapter.approvers).flat())) {
      const written = key === OWNERS ? undefined : valueAt(keys, key.split("."));
      const ids = this.#each(`${from}.${key}`, written, (entry, at) =>
        isQuiet && isNobody(adapter.name, entry) ? this.#leave(at, KEEPS_QUIET) : this.#id(adapter, entry, at),
      );
      // A single value, such as a default destination, stays as it is written.
      this.#take(`${from}.${key}`, [...to, ...key.split(".")], Array.isArray(written) ? ids : ids[0] && written);
    }
    if (takesProxy(adapter) && keys.proxy) this.#proxy(`${from}.proxy`, [...to, "proxy"], keys.proxy);

    const key = `${from}.execApprovals`;
    const { approvers: _, ...native } = keysAt(keys, "execApprovals");
    if (isQuiet) {
      delete native.agentFilter;
      this.#leave(`${key}.agentFilter`, KEEPS_QUIET);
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
    if (this.#existing) {
      this.#leave("tools.exec", "--add leaves this machine's exec policy as it is, so that no more runs unasked");
      return;
    }
    const execOf = (from: string, scope: Keys): Keys =>
      this.#sift(from, keysAt(scope, "tools", "exec"), sections.tools, ["exec"]);
    this.#take("tools.exec", ["tools", "exec"], execOf("tools.exec", this.#openclaw.content));
    const list = agentsOf(this.#openclaw)
      .map(({ id, key, keys }) => ({ id, tools: { exec: execOf(`${key}.tools.exec`, keys) } }))
      .filter(({ tools }) => Object.keys(tools.exec).length > 0);
    this.#take("each agent's tools.exec", ["agents", "list"], list);
  }
}

/** With `existing`, it adds to that config and changes nothing that is there. */
export function carryOver(openclaw: OpenClawConfig, adapters: readonly Adapter[], existing?: Keys): Carried {
  const carrier = new Carrier(openclaw, adapters, existing);
  carrier.gateway();
  carrier.forwarding();
  carrier.owners();
  carrier.channels();
  carrier.policy();
  return carrier;
}
