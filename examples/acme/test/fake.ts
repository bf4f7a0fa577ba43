import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import type { Decision } from "countersign/channel";
import type { FakePerson, FakePlatform, SeenMessage } from "countersign/testing";
import type { AcmeEvent } from "../src/connection.ts";
import acme from "../src/index.ts";
import { AcmeServer, type Bot, type Button, type Post } from "./server.ts";

const decisionOf = ({ label }: Button): Decision =>
  /deny/i.test(label) ? "deny" : /always/i.test(label) ? "allow-always" : "allow-once";

/** As Acme's apps show it: a mention or an address takes effect anywhere but in `<code>` and `<pre>`. */
function seen(id: string, { bot, html, buttons, options }: Post): SeenMessage {
  return {
    id,
    botId: bot.id,
    text: html.replace(/<[^>]*>/g, "").replace(/&#(\d+);/g, (_, code) => String.fromCharCode(Number(code))),
    offers: buttons.map(decisionOf),
    choices: options.map(({ label }) => label),
    effects: html.replace(/<(code|pre)>.*?<\/\1>/gs, "").match(/@\w+|https?:\/\/\S+/g) ?? [],
  };
}

export async function startFakeAcme(): Promise<FakePlatform> {
  const server = new AcmeServer();
  await once(server.http.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.http.address() as AddressInfo).port}`;
  const robots = new Set<string>();
  let last: [Bot, AcmeEvent];

  const botOf = (id: string): Bot => server.bots.get(id) ?? assert.fail(`no bot ${id}`);
  const by = ({ id, name }: FakePerson) => ({ id: server.id("E"), user: { id, name, bot: robots.has(id) } });
  async function raise(...event: [Bot, AcmeEvent]): Promise<void> {
    last = event;
    server.push(...event);
  }

  return {
    adapter: acme,
    idempotent: true,

    addBot() {
      const [id, token] = [server.id("U"), randomUUID()];
      server.bots.set(id, { id, token, events: [], limitedUntil: 0 });
      return { id, config: { url, token } };
    },
    addPerson({ human = true } = {}) {
      const id = server.id("U");
      if (!human) robots.add(id);
      return { id, name: `Member ${id}` };
    },
    addGroup: () => ({ to: server.id("R") }),
    addThread: ({ to }) => ({ to, threadId: server.id("M") }),
    directChat: (bot, person) => ({ to: server.dm(bot.id, person.id) }),

    messages: ({ to, threadId }) =>
      [...server.posts].flatMap(([id, post]) => (post.room === to && post.thread === threadId ? seen(id, post) : [])),
    privateReplies: () => [],

    press(person, { id: message }, decision) {
      const { bot, room, thread, firstButtons } = server.posts.get(message) ?? assert.fail("no such message");
      const { value } = firstButtons.find((button) => decisionOf(button) === decision) ?? assert.fail("no such button");
      return raise(bot, { ...by(person), type: "click", room, thread, message, value });
    },
    choose(person, { id: message }, index) {
      const { bot, room, thread, options } = server.posts.get(message) ?? assert.fail("no such message");
      const { value } = options[index] ?? assert.fail("no such option");
      return raise(bot, { ...by(person), type: "click", room, thread, message, value });
    },
    type: (person, bot, { to: room, threadId: thread }, text) =>
      raise(botOf(bot.id), { ...by(person), type: "message", room, thread, message: server.id("M"), text }),
    replay: () => raise(...last),

    fail(fault, times) {
      server.failing = { fault, times };
    },
    revoke(bot) {
      botOf(bot.id).token = undefined;
    },
    dropConnections: () => server.http.closeAllConnections(),
    violations: () => server.violations,
    async close() {
      server.http.close().closeAllConnections();
      await once(server.http, "close");
    },
  };
}
