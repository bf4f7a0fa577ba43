import { expect, test } from "vitest";
import { ChannelError, z } from "../../src/channel/index.ts";
import { startRig } from "../rig.ts";

const TURN = [{ count: 1, perMs: 60 }];

/** A server with pacing on, and a platform whose calls are listed. Each call stays in flight until `finish`. */
async function start(execApprovals = {}) {
  const calls = [];
  let inFlight = Promise.withResolvers();
  let host = null;
  const take = async (name, id) => {
    calls.push(`${name} ${id}`);
    await inFlight.promise;
  };
  const adapter = {
    name: "chat",
    title: "Chat",
    config: z.strictObject({}),
    credentials: [],
    approvers: { exec: ["execApprovals.approvers"], plugin: [] },
    nativeDelivery: "auto",
    pacing: { account: [], direct: TURN, group: TURN },
    commandPrefixes: ["/"],
    forms: { userId: "any", address: "any" },
    parseUserId: (entry) => entry,
    parseAddress: (id, threadId) => ({ type: "conversation", id, threadId }),
    fits: () => true,
    async open(_, given) {
      host = given;
      return {
        listen: ({ ready, signal }) => new Promise((resolve) => signal.addEventListener("abort", resolve, ready())),
        resolve: async ({ id, threadId }) => ({ id, threadId, direct: true }),
        async post(conversation, { card, actions }) {
          tokens.set(card.shortId, actions[0].token);
          await take("post", card.shortId);
          return { conversation, id: card.shortId };
        },
        update: ({ id }) => take("update", id),
        remove: ({ id }) => take("remove", id),
      };
    },
  };
  const tokens = new Map();
  const channels = { chat: { execApprovals: { approvers: ["lead"], target: "channel", ...execApprovals } } };
  const rig = await startRig({ channels }, { adapters: [adapter] });

  /** Ends the call in flight, and gives the one that follows it. */
  async function nextCall(error) {
    const before = calls.length;
    const ending = inFlight;
    inFlight = Promise.withResolvers();
    if (error) ending.reject(error);
    else ending.resolve();
    await expect.poll(() => calls.length).toBeGreaterThan(before);
    return calls[before];
  }
  async function raiseMany(count, threadOf = () => undefined) {
    const records = [];
    for (let index = 0; index < count; index += 1) {
      records.push(await rig.raise({ origin: { channel: "chat", to: "room", threadId: threadOf(index) } }));
    }
    await expect.poll(() => calls).toHaveLength(1);
    return records;
  }
  const press = ({ shortId }) => {
    const conversation = { id: "room", direct: true };
    const sender = { id: "lead", human: true };
    const message = { conversation, id: shortId };
    return host.receive({
      type: "button",
      id: shortId,
      sender,
      conversation,
      token: tokens.get(shortId),
      message,
      reply: async () => {},
    });
  };
  return { rig, nextCall, raiseMany, press, finish: () => inFlight.resolve() };
}

test.each([
  ["one chat", () => undefined, {}, "update"],
  ["threads of one chat", (index) => String(index % 7), {}, "update"],
  ["a chat that deletes its cards", () => undefined, { cleanupAfterResolve: true }, "remove"],
])("behind a backlog in %s, an answered card closes with the next call", async (_, threadOf, keys, method) => {
  const { rig, nextCall, raiseMany, finish } = await start(keys);
  const [first] = await raiseMany(100, threadOf);
  await nextCall();
  await rig.ops.decide(first.id, "deny");
  expect(await nextCall()).toBe(`${method} ${first.shortId}`);
  finish();
});

test("the latest answer is shown first, and a withdrawn card waits behind new ones until it is pressed", async () => {
  const { rig, nextCall, raiseMany, press, finish } = await start();
  const [withdrawn, earlier, later, , fifth] = await raiseMany(8);
  for (let posts = 1; posts <= 3; posts += 1) await nextCall();
  await rig.agent.withdraw(withdrawn.id);
  await rig.ops.decide(earlier.id, "deny");
  await rig.ops.decide(later.id, "deny");
  expect([await nextCall(), await nextCall(), await nextCall()]).toEqual([
    `update ${later.shortId}`,
    `update ${earlier.shortId}`,
    `post ${fifth.shortId}`,
  ]);
  await press(withdrawn);
  expect(await nextCall()).toBe(`update ${withdrawn.shortId}`);
  finish();
});

test("a Retry-After for edits alone delays no new card, even in the same chat", async () => {
  const { rig, nextCall, raiseMany, finish } = await start();
  const [first, , third] = await raiseMany(3);
  await nextCall();
  await rig.ops.decide(first.id, "deny");
  await nextCall();
  expect(await nextCall(ChannelError.rateLimited(600_000, "account", { methodOnly: true }))).toBe(
    `post ${third.shortId}`,
  );
  finish();
});
