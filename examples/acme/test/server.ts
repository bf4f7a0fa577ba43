import { EventEmitter, once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import type { FakeFault } from "countersign/testing";
import type { AcmeEvent } from "../src/connection.ts";

export type Button = { label: string; value: string };
type Body = {
  after: string;
  user: string;
  room: string;
  thread?: string;
  key: string;
  html: string;
  buttons: Button[];
  options: Button[];
};
type Answer = { status: number; body?: object };

export interface Bot {
  id: string;
  token?: string;
  events: AcmeEvent[];
  limitedUntil: number;
}

export interface Post extends Body {
  bot: Bot;
  firstButtons: Button[];
}

const ok = (body: object = {}): Answer => ({ status: 200, body });

/** A fake Acme Chat server. */
export class AcmeServer {
  readonly bots = new Map<string, Bot>();
  readonly posts = new Map<string, Post>();
  readonly violations: string[] = [];
  failing: { fault?: FakeFault; times: number } = { times: 0 };
  readonly #dms = new Map<string, string>();
  readonly #news = new EventEmitter().setMaxListeners(0);
  #lastId = 0;

  readonly http = createServer({ keepAliveTimeout: 60_000 }, async (request, response) => {
    const answer = await this.#answer(request).catch(() => undefined);
    if (!answer) return void response.destroy();
    response.writeHead(answer.status, answer.status === 429 ? { "retry-after": "1" } : {});
    response.end(JSON.stringify(answer.body));
  });

  id(prefix: string): string {
    return `${prefix}${++this.#lastId}`;
  }

  dm(botId: string, userId: string): string {
    const room = this.#dms.get(`${botId} ${userId}`) ?? this.id("D");
    this.#dms.set(`${botId} ${userId}`, room);
    return room;
  }

  push(bot: Bot, event: AcmeEvent): void {
    bot.events.push(event);
    this.#news.emit(bot.id);
  }

  /** Undefined closes the connection with no reply. */
  async #answer(request: IncomingMessage): Promise<Answer | undefined> {
    const { method, url = "", headers } = request;
    const body: Body = JSON.parse((await text(request)) || "{}");
    const bot = [...this.bots.values()].find(({ token }) => token && headers.authorization === `Bearer ${token}`);
    if (!bot) return { status: 401 };
    if (url === "/me") return ok({ id: bot.id });
    if (url === "/dms") return ok({ room: this.dm(bot.id, body.user) });
    if (url === "/events") {
      const after = Number(body.after);
      if (bot.events.length <= after) await once(this.#news, bot.id, { signal: AbortSignal.timeout(25_000) }).catch(ok);
      return ok({ events: bot.events.slice(after), next: String(bot.events.length) });
    }

    if (Date.now() < bot.limitedUntil) this.violations.push("a call came before Retry-After had passed");
    const fault = this.failing.times-- > 0 ? this.failing.fault : undefined;
    if (fault === "server-error") return { status: 502 };
    if (fault === "refusal") return { status: 403 };
    if (fault === "rate-limit") {
      // A timer may fire a little early.
      bot.limitedUntil = Date.now() + 990;
      return { status: 429 };
    }
    const answer = this.#write(bot, method, url.slice("/messages/".length), body);
    return fault === "lost-reply" ? undefined : answer;
  }

  #write(bot: Bot, method: string | undefined, id: string, body: Body): Answer {
    if (method === "DELETE") return ok({ deleted: this.posts.delete(id) });
    if (body.html.length > 4000 || /[<>]/.test(body.html.replace(/<\/?(b|code|pre)>/g, ""))) {
      this.violations.push("a message was too long, or held an unknown tag");
      return { status: 400 };
    }
    if (body.options.length > 12 || body.options.some(({ label }) => label.length > 40)) {
      this.violations.push("a message had too many options, or one that was too long");
      return { status: 400 };
    }
    if (method === "PUT") {
      Object.assign(this.posts.get(id) ?? {}, body);
      return ok();
    }

    const [earlier] = [...this.posts].find(([, post]) => post.bot === bot && post.key === body.key) ?? [];
    if (earlier) return ok({ id: earlier });
    const message = this.id("M");
    this.posts.set(message, { ...body, bot, firstButtons: body.buttons });
    const user = { id: bot.id, name: "Countersign", bot: true };
    const { room, thread, html } = body;
    this.push(bot, { type: "message", id: this.id("E"), user, room, thread, message, text: html });
    return ok({ id: message });
  }
}
