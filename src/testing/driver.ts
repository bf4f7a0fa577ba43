import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import type {
  ChatEvent,
  CommandInfo,
  Connection,
  Conversation,
  Message,
  MessageRef,
  PostOptions,
  TextFile,
} from "../channel/index.ts";
import { standInFor } from "../config/secret-ids.ts";
import type { Harness } from "./harness.ts";
import type { FakeChat, SeenMessage } from "./platform.ts";

/** A message that the driver sent. */
export interface Sent {
  ref: MessageRef;
  /** The message as it is now. */
  seen(): SeenMessage;
}

export const newKey = (): string => randomUUID().slice(0, 23);

/** Calls an account's connection directly, and takes its events. The forwarder only connects it and serves its webhook. */
export class Driver {
  readonly connection: Connection;
  readonly #harness: Harness;
  readonly #events: ChatEvent[];

  private constructor(harness: Harness, connection: Connection, events: ChatEvent[]) {
    this.connection = connection;
    this.#harness = harness;
    this.#events = events;
  }

  static async start(harness: Harness, commands?: readonly CommandInfo[]): Promise<Driver> {
    const { adapter } = harness;
    const events: ChatEvent[] = [];
    let connection: Connection | undefined;
    await harness.restartWith({
      ...adapter,
      async open(config, host) {
        const receive = async (event: ChatEvent): Promise<void> => void events.push(event);
        connection = await adapter.open(config, { ...host, receive, commands: commands ?? host.commands });
        return connection;
      },
    });
    return new Driver(harness, connection ?? assert.fail("the account was not opened"), events);
  }

  resolve({ to, threadId }: FakeChat): Promise<Conversation> {
    const { adapter } = this.#harness;
    if (adapter.secretIds) return this.connection.resolve({ type: "user", id: standInFor(adapter, to) });
    const address = adapter.parseAddress(to, threadId);
    return this.connection.resolve(address ?? assert.fail(`the adapter refuses the address ${to}`));
  }

  post(message: Message, chat = this.#harness.group): Promise<Sent> {
    assert.ok(this.#harness.adapter.fits(message), "the adapter says that the message does not fit");
    return this.#send(chat, (conversation) => this.connection.post(conversation, message, { key: newKey() }));
  }

  upload(file: TextFile, chat = this.#harness.group, options: PostOptions = { key: newKey() }): Promise<Sent> {
    const upload = this.connection.upload?.bind(this.connection) ?? assert.fail("the connection has no upload");
    return this.#send(chat, (conversation) => upload(conversation, file, options));
  }

  /** The first event from a person after this action. */
  async eventAfter(act: () => Promise<void>): Promise<ChatEvent> {
    const { length } = this.#events;
    await act();
    const next = (): ChatEvent | undefined =>
      this.#events.slice(length).find((event) => event.type !== "posted" && event.sender.human);
    return this.#harness.eventually(() => next() ?? assert.fail("no event was reported"));
  }

  async #send(chat: FakeChat, call: (conversation: Conversation) => Promise<MessageRef>): Promise<Sent> {
    const messages = (): SeenMessage[] => this.#harness.fake.messages(chat);
    const ref = await call(await this.resolve(chat));
    const { id } = messages().at(-1) ?? assert.fail(`nothing came to ${JSON.stringify(chat)}`);
    return { ref, seen: () => messages().find((message) => message.id === id) ?? assert.fail("the message is gone") };
  }
}
