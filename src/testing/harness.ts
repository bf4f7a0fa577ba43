import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Adapter, Decision } from "../channel/index.ts";
import { sendJson } from "../client/transport.ts";
import { standInFor } from "../config/secret-ids.ts";
import { type Client, createClient, createForwarder, type Forwarder } from "../index.ts";
import type { ApprovalRecord, AuditRecord } from "../model/api.ts";
import type { ExecRequest, Origin, PluginRequest } from "../model/request.ts";
import { ChatObserver } from "./chat-observer.ts";
import type { FakeBot, FakeChat, FakePerson, FakePlatform, SeenMessage } from "./platform.ts";
import { configFor, type Settings } from "./settings.ts";
import { CAPABILITIES, type Capability, without } from "./without.ts";

export interface ContractOptions {
  /** Loads the adapter as the config's `package` key does, from a package's name or an absolute path. */
  package?: string;
  /** How long to wait for each thing that should happen. Default: 20 seconds. */
  timeoutMs?: number;
  /** Set it if the adapter declares `capabilities.notifications`, to get the cases that apply there. */
  notifications?: boolean;
}

/** Each case under its title. */
export type Cases = Record<string, (harness: Harness) => Promise<void>>;

type Request = Partial<ExecRequest> | PluginRequest;

/** A request, with its open card. */
export interface RequestWithCard {
  approval: ApprovalRecord;
  card: SeenMessage;
}

/** A whole forwarder on a fake platform. It starts with one account, one approver and one group. */
export class Harness extends ChatObserver {
  readonly fake: FakePlatform;
  readonly bot: FakeBot;
  /** A second bot that is in every group. It is configured as an account only in the cases that need it. */
  readonly otherBot: FakeBot;
  readonly approver: FakePerson;
  /** As events and records give it, which for a secret id is its stand-in. */
  readonly approverId: string;
  /** For notifications, which have no groups, the approver's own chat. */
  readonly group: FakeChat;
  readonly client: Client;
  readonly logged: string[] = [];
  /** The adapter that is running: the fake's own, unless a case has replaced it. */
  adapter: Adapter;
  #package: string | undefined;
  readonly #misuses: string[] = [];
  readonly #endpoint = { url: "", token: randomUUID() };
  readonly #stateDir: string;
  #settings: Settings;
  #forwarder: Forwarder | undefined;

  constructor(fake: FakePlatform, options: ContractOptions) {
    super(fake, options.timeoutMs);
    this.fake = fake;
    this.adapter = fake.adapter;
    this.bot = fake.addBot();
    this.otherBot = fake.addBot();
    this.approver = fake.addPerson();
    this.approverId = fake.adapter.secretIds ? standInFor(fake.adapter, this.approver.id) : this.approver.id;
    this.group = options.notifications ? fake.directChat(this.bot, this.approver) : fake.addGroup();
    this.client = createClient(this.#endpoint);
    this.#package = options.package;
    this.#settings = { accounts: { default: this.bot }, approvers: [this.approver] };
    this.#stateDir = mkdtempSync(join(tmpdir(), "countersign-contract-"));
  }

  /** Runs a case, and then the checks that apply to every case. */
  async run(testCase: Cases[string]): Promise<void> {
    try {
      await this.start();
      await this.connected();
      // If the adapter broke a platform rule, report that: it explains a missing card better than a time-out does.
      await testCase(this).finally(() => this.stop().then(() => this.#assertNoViolation()));
      this.#assertNoCredential();
      assert.deepEqual(this.#misuses, []);
    } catch (error) {
      if (error instanceof Error) error.cause ??= `The forwarder logged:\n${this.logged.join("\n")}`;
      throw error;
    } finally {
      await this.stop();
      rmSync(this.#stateDir, { recursive: true, force: true });
    }
  }

  async start(): Promise<void> {
    const record = (message: string): void => void this.logged.push(message);
    this.#forwarder = await createForwarder({
      config: this.#config(),
      stateDir: this.#stateDir,
      adapters: this.#package ? [] : [this.adapter],
      log: { debug: record, info: record, warn: record, error: record },
    });
    this.#endpoint.url = this.#forwarder.url;
    this.#pointWebhooks();
  }

  async stop(): Promise<void> {
    await this.#forwarder?.close();
    this.#forwarder = undefined;
  }

  async restartWith(adapter: Adapter): Promise<void> {
    await this.stop();
    this.adapter = adapter;
    this.#package = undefined;
    await this.start();
    await this.connected();
  }

  /** Runs the rest of the case as if the adapter lacked these capabilities. It fails if one is used all the same. */
  async takeAway(capabilities: readonly Capability[] = CAPABILITIES): Promise<void> {
    if (!capabilities.some((name) => this.adapter.capabilities?.[name])) return;
    await this.restartWith(without(this.adapter, capabilities, (what) => this.#misuses.push(what)));
  }

  async connected(): Promise<void> {
    await this.eventually(() => sendJson(this.#endpoint, "GET", "/readyz"));
  }

  async configure(change: Partial<Settings>): Promise<void> {
    this.#settings = { ...this.#settings, ...change };
    await this.#forwarder?.reload(this.#config());
    this.#pointWebhooks();
    await this.connected();
  }

  origin({ to, threadId }: FakeChat, accountId?: string): Origin {
    return { channel: this.fake.adapter.name, to, threadId, accountId };
  }

  /** Raises a request, by default a command from the group. */
  raise(request: Request = {}): Promise<ApprovalRecord> {
    const origin = this.origin(this.group);
    return this.client.raise(
      request.kind === "plugin" ? { origin, ...request } : { kind: "exec", command: "make deploy", origin, ...request },
    );
  }

  /** The record, once none of its deliveries is still queued. */
  delivered({ id }: ApprovalRecord): Promise<ApprovalRecord> {
    return this.eventually(async () => {
      const record = await this.client.get(id);
      assert.deepEqual(
        record.deliveries.filter(({ state }) => state === "queued"),
        [],
      );
      return record;
    });
  }

  /** Raises a request from this chat, and waits for its card there. */
  async show(request: Request = {}, chat = this.group): Promise<RequestWithCard> {
    const approval = await this.delivered(await this.raise({ origin: this.origin(chat), ...request }));
    return { approval, card: await this.openCard(chat, approval) };
  }

  /** Presses as the approver. */
  press(card: SeenMessage, decision: Decision): Promise<void> {
    return this.fake.press(this.approver, card, decision);
  }

  /** Types a command, by default as the approver in the group, and gives the reply. */
  type(text: string, { person = this.approver, chat = this.group, bot = this.bot } = {}): Promise<string> {
    return this.replyTo(person, chat, () => this.fake.type(person, bot, chat, text));
  }

  /** Waits until the record has these values. */
  async expectRecord({ id }: ApprovalRecord, expected: Partial<Record<keyof ApprovalRecord, unknown>>): Promise<void> {
    await this.eventually(async () => assert.partialDeepStrictEqual(await this.client.get(id), expected));
  }

  /** Waits until the request has ended by the approver's decision. */
  expectDecided(approval: ApprovalRecord, decision: Decision): Promise<void> {
    const status = decision === "deny" ? "denied" : "allowed";
    return this.expectRecord(approval, { status, decision, decidedBy: { id: this.approverId } });
  }

  async audit({ id }: ApprovalRecord): Promise<AuditRecord[]> {
    return (await sendJson<{ items: AuditRecord[] }>(this.#endpoint, "GET", `/v1/approvals/${id}/audit`)).items;
  }

  #config(): object {
    const tokens = [{ name: "contract", token: this.#endpoint.token, scopes: ["admin"] }];
    return { ...configFor(this.fake.adapter, this.#settings, this.#package), server: { port: 0, tokens } };
  }

  #pointWebhooks(): void {
    const { name, webhookPath } = this.fake.adapter;
    for (const [account, bot] of Object.entries(this.#settings.accounts)) {
      this.fake.setWebhook?.(bot, `${this.#endpoint.url}/${name}/${account}/${webhookPath}`);
    }
  }

  #assertNoViolation(): void {
    const violations = this.fake.violations();
    assert.ok(violations.length === 0, `the platform saw calls that break its rules:\n${violations.join("\n")}`);
  }

  /** The state folder holds every record, error and audit row, and whatever the adapter has stored. */
  #assertNoCredential(): void {
    const files = readdirSync(this.#stateDir, { recursive: true, withFileTypes: true }).filter((file) => file.isFile());
    const places = {
      "the log": this.logged,
      "the store": files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8")),
      "a chat": this.fake.messages(this.group).map(({ text }) => text),
    };
    const { credentials, secretIds } = this.fake.adapter;
    const values = new Map(credentials.map((key) => [key, [this.bot, this.otherBot].map(({ config }) => config[key])]));
    if (secretIds)
      values.set(
        "a secret id",
        [this.approver, ...this.#settings.approvers].map(({ id }) => id),
      );
    for (const [key, given] of values) {
      const secrets = given.filter((it) => typeof it === "string");
      for (const [place, texts] of Object.entries(places)) {
        assert.ok(!texts.some((text) => secrets.some((secret) => text.includes(secret))), `${key} is in ${place}`);
      }
    }
  }
}
