import * as fc from "fast-check";
import { expect, test } from "vitest";
import { ChannelError, plainText, z } from "../../src/channel/index.ts";
import { startRig } from "../rig.ts";

const ROOM = { id: "room", direct: false };
const AGENTS = ["ant", "bee", "cat"];
const FAULTS = ["server-error", "lost-reply"];

/** A chat in memory. A repeated key gives the same message, and any later call can be made to fail. */
function newChat() {
  const messages = new Map();
  const faults = [];
  let host = null;
  let events = 0;
  function call(effect) {
    const fault = faults.shift();
    if (fault !== "server-error") effect();
    if (fault) throw ChannelError.transient(fault);
  }
  const adapter = {
    name: "chat",
    title: "Chat",
    config: z.strictObject({}),
    credentials: [],
    approvers: { exec: ["execApprovals.approvers"], plugin: [] },
    nativeDelivery: "auto",
    pacing: { account: [], direct: [], group: [] },
    capabilities: { choices: { count: 20, labelLength: 40 } },
    commandPrefixes: ["/"],
    forms: { userId: "any", address: "any" },
    parseUserId: (entry) => entry,
    parseAddress: (id) => ({ type: "conversation", id }),
    fits: () => true,
    async open(_, given) {
      host = given;
      return {
        listen: ({ ready, signal }) => new Promise((resolve) => signal.addEventListener("abort", resolve, ready())),
        resolve: async () => ROOM,
        async post(conversation, message, { key }) {
          try {
            call(() => messages.has(key) || messages.set(key, message));
          } finally {
            if (messages.has(key)) void host.receive({ type: "posted", key, message: { conversation, id: key } });
          }
          return { conversation, id: key };
        },
        update: async ({ id }, message) => call(() => messages.has(id) && messages.set(id, message)),
        remove: async ({ id }) => call(() => messages.delete(id)),
      };
    },
  };
  const where = (holds) => [...messages].filter(([, message]) => holds(message)).map(([id, each]) => ({ id, ...each }));
  const send = (event) =>
    host.receive({
      id: String(++events),
      sender: { id: "lead", human: true },
      conversation: ROOM,
      reply: async () => {},
      ...event,
    });
  return {
    adapter,
    faults,
    cards: () => where(({ actions }) => actions.length > 0),
    lists: () => where(({ choices }) => choices !== undefined),
    press: ({ id }, { token }) => send({ type: "button", token, message: { conversation: ROOM, id } }),
    type: (text) => send({ type: "text", text }),
  };
}

const STEPS = ["raise", "raise", "allow", "allow", "withdraw", "show", "choose", "fail", "restart", "wait"];
const steps = fc.array(fc.tuple(fc.constantFrom(...STEPS), fc.nat(999)), { minLength: 25, maxLength: 40 });

// Each run is a test of its own, so that its server is closed. The order of the work is not seeded, so nothing shrinks.
test.for((await fc.sample(steps, { seed: 14, numRuns: 4 })).map((each) => ({ each })))(
  "whatever happens, the list counts what has no card, allows nothing, and strands nothing (%#)",
  async ({ each }) => {
    const chat = newChat();
    const keys = { execApprovals: { approvers: ["lead"], target: "channel" } };
    const slow = { account: [], direct: [], group: [{ count: 1, perMs: 200 }] };
    const rig = await startRig({ channels: { chat: { ...keys, pacing: slow } } }, { adapters: [chat.adapter] });
    const records = [];
    const raise = async (n) =>
      records.push(await rig.raise({ agentId: AGENTS[n % 3], origin: { channel: "chat", to: "room" } }));
    const pending = async () => (await rig.ops.list({ status: "pending", limit: 500 })).items;
    const allowed = new Set();
    async function allow(card) {
      allowed.add(card.card.id);
      await chat.press(card, card.actions[0]);
    }
    await Promise.all(Array.from({ length: 75 }, (_, n) => raise(n)));
    await expect.poll(chat.lists).toHaveLength(1);
    await rig.reload({ channels: { chat: keys } });

    const shown = new Set();
    for (const [step, n] of each) {
      const pick = (items = []) => items[n % items.length];
      const [record, card, list] = [pick(records), pick(chat.cards()), pick(chat.lists())];
      if (step === "raise") await raise(n);
      if (step === "allow" && card) await allow(card);
      if (step === "withdraw") await rig.call("POST", `/v1/approvals/${record.id}/withdraw`);
      if (step === "show") await chat.type(`/show ${record.shortId}`).then(() => shown.add(record.id));
      if (step === "choose" && list) await chat.press(list, pick(list.choices));
      if (step === "fail") chat.faults.push(pick(FAULTS));
      if (step === "restart") await rig.restart();
      if (step === "wait") await rig.skip(100_000);
    }

    // Once at rest, each open request has a card or is counted by the one list, and each that was asked for has a card.
    chat.faults.length = 0;
    await expect
      .poll(async () => {
        const open = await pending();
        const carded = new Set(chat.cards().map(({ card }) => card.id));
        const held = open.filter(({ id }) => !carded.has(id));
        expect(carded.size + held.length).toBe(open.length);
        expect(chat.cards().length).toBeGreaterThanOrEqual(Math.min(3, open.length));
        expect(held.filter(({ id }) => shown.has(id))).toEqual([]);
        const counts = chat.lists().map((list) => Number(/\d+/.exec(plainText(list))));
        expect(counts).toEqual(held.length > 0 ? [held.length] : []);
        return true;
      })
      .toBe(true);
    const { items } = await rig.ops.list({ status: "allowed", limit: 500 });
    expect(items.filter(({ id }) => !allowed.has(id))).toEqual([]);

    // Answering only what has a card gets through them all.
    const answerAll = async () => {
      for (const card of chat.cards()) await allow(card);
      return pending();
    };
    await expect.poll(answerAll, { interval: 1 }).toEqual([]);
    await expect.poll(() => [...chat.cards(), ...chat.lists()]).toEqual([]);
  },
);
