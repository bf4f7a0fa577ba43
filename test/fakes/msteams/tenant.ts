import { randomBytes, randomUUID } from "node:crypto";
import type { FakeFault } from "../../../src/testing/platform.ts";
import type { Button, Shown } from "./cards.ts";

export interface Bot {
  appId: string;
  secret: string;
  revoked: boolean;
  webhook?: string;
}

export interface Chat {
  id: string;
  type: "personal" | "groupChat" | "channel";
  /** Whose personal chat it is. */
  appId?: string;
  /** The code of the 403 that a bot gets here. */
  refusal?: string;
  /** Every post in a channel starts a thread. Those that no test asked for are listed with the channel. */
  threads: Map<string, Map<string, Post>>;
  posts: Map<string, Post>;
}

export interface Post {
  id: string;
  appId: string;
  chat: Chat;
  threadId?: string;
  shown: Shown;
  /** A client that missed an edit still shows these. */
  everOffered: Map<string, Button>;
  firstInputs: string[];
  deleted: boolean;
}

/** All that one fake tenant holds. */
export class Tenant {
  readonly id = randomUUID();
  readonly bots = new Map<string, Bot>();
  /** The toasts that each person saw. */
  readonly people = new Map<string, string[]>();
  readonly chats = new Map<string, Chat>();
  readonly posts = new Map<string, Post>();
  readonly tokens = new Map<string, Bot>();
  readonly violations: string[] = [];
  /** Each call, as `METHOD /path`, while a test wants them. */
  calls?: string[];
  fault?: { kind: FakeFault; times: number };
  keysOutage?: "error" | "silence";
  readonly #personalChats = new Map<string, Chat>();
  #lastId = 1_700_000_000_000;

  nextId(): string {
    return String(++this.#lastId);
  }

  addChat(type: Chat["type"], appId?: string): Chat {
    const random = randomBytes(24).toString("base64url");
    const id = { personal: `a:1${random}`, groupChat: `19:${random}@thread.v2`, channel: `19:${random}@thread.tacv2` };
    const chat: Chat = { id: id[type], type, appId, threads: new Map(), posts: new Map() };
    this.chats.set(chat.id, chat);
    return chat;
  }

  personalChat(appId: string, personId: string): Chat {
    const key = `${appId}/${personId}`;
    const known = this.#personalChats.get(key);
    const chat = known && this.chats.has(known.id) ? known : this.addChat("personal", appId);
    this.#personalChats.set(key, chat);
    return chat;
  }

  takeFault(): FakeFault | undefined {
    return this.fault && this.fault.times-- > 0 ? this.fault.kind : undefined;
  }
}
