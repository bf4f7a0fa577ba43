import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { ChannelError } from "../../src/channel/index.ts";
import { contractCases } from "../../src/testing/index.ts";
import { startFakeMatrix } from "../fakes/matrix.ts";
import { startFakeTelegram } from "../fakes/telegram.ts";

// Each of these takes a sound adapter, and gives a spoiled one.
const changing = (change) => (adapter) => ({
  ...adapter,
  async open(config, host) {
    const sound = await adapter.open(config, host);
    const methods = ["listen", "resolve", "post", "update", "remove"].map((name) => [name, sound[name].bind(sound)]);
    return { ...Object.fromEntries(methods), ...change(sound, config, host) };
  },
});
const posting = (change) =>
  changing((sound) => ({ post: (...args) => change((...next) => sound.post(...next), args) }));
const showing = (change) =>
  posting((post, [to, message, options]) => post(to, { ...message, blocks: message.blocks.map(change) }, options));
const reporting = (change) => (adapter) => ({
  ...adapter,
  open: (config, host) => adapter.open(config, { ...host, receive: (event) => host.receive(change(event)) }),
});
const throwing = (error) => posting((post, args) => post(...args).catch(() => Promise.reject(error)));

const FAULTS = {
  "ignores threads": {
    spoil: posting((post, [to, ...rest]) => post({ ...to, threadId: undefined }, ...rest)),
    caughtBy: /request's thread/,
    saying: /no card came/,
  },
  "leaves a closed card its controls": {
    spoil: changing(() => ({ update: async () => {} })),
    caughtBy: /closes it in place/,
    saying: /Allowed always/,
  },
  "lets mentions take effect": {
    spoil: showing((block) => (block.type === "code" ? { ...block, type: "text" } : block)),
    caughtBy: /^mentions/,
    saying: /took effect/,
  },
  "cuts long text short": {
    spoil: showing((block) => ({ ...block, text: block.text.slice(0, 2000) })),
    caughtBy: /5,000/,
    saying: /do not add up/,
  },
  "overstates what fits": {
    spoil: (adapter) => ({ ...adapter, fits: () => true }),
    caughtBy: /5,000/,
    saying: /too long/,
  },
  "takes a bot for a person": {
    spoil: reporting((event) => ({ ...event, sender: { ...event.sender, human: true } })),
    caughtBy: /another bot's command/,
    saying: /allowed/,
  },
  "gives a replayed event a new id": {
    spoil: reporting((event) => ({ ...event, id: randomUUID() })),
    caughtBy: /replayed/,
    saying: /the replay got a reply/,
  },
  "ignores Retry-After": {
    spoil: throwing(ChannelError.rateLimited(0)),
    caughtBy: /429/,
    saying: /Retry-After|Too Many Requests/,
  },
  "retries by itself": {
    spoil: posting(function again(post, args) {
      return post(...args).catch(() => again(post, args));
    }),
    caughtBy: /5xx/,
    saying: /a failure was hidden/,
  },
  "gives no fix": {
    spoil: throwing(ChannelError.permanent("refused", "it was refused", "")),
    caughtBy: /lasting refusal/,
    saying: /lacks a cause or a fix/,
  },
  "drops the idempotency key": {
    start: startFakeMatrix,
    spoil: posting((post, [to, message]) => post(to, message, { key: randomUUID().slice(0, 25) })),
    caughtBy: /lost reply to a post/,
    saying: /2 cards were posted/,
  },
  "declares more choices than fit": {
    spoil: (adapter) => ({ ...adapter, capabilities: { choices: { count: 100, labelLength: 64 } } }),
    caughtBy: /longest choices/,
    saying: /reply markup is too long/,
  },
  "shows a headline as ordinary text": {
    spoil: posting((post, [to, { headline, ...message }, options]) => {
      const blocks = [{ type: "text", text: `${headline.grave ? "🔴 " : ""}${headline.text}` }, ...message.blocks];
      return post(to, { ...message, blocks }, options);
    }),
    caughtBy: /headline comes first/,
    saying: /the headline took effect/,
  },
  "sends a file outside its thread": {
    spoil: changing((sound) => ({ upload: (to, ...rest) => sound.upload({ ...to, threadId: undefined }, ...rest) })),
    caughtBy: /file arrives unchanged/,
    saying: /nothing came/,
  },
  "declares replies and reports none": {
    spoil: reporting((event) => ({ ...event, replyTo: undefined })),
    caughtBy: /reply names/,
    saying: /replyTo/,
  },
  "stores its token": {
    spoil: changing((sound, config, host) => ({
      listen: (session) => host.state.set("token", config.botToken).then(() => sound.listen(session)),
    })),
    caughtBy: /closes it in place/,
    saying: /botToken is in the store/,
  },
};

function runCase(pattern, spoil, start = startFakeTelegram) {
  const startSpoiled = async () => {
    const fake = await start();
    return { ...fake, adapter: spoil(fake.adapter) };
  };
  return contractCases(startSpoiled, { timeoutMs: 8000 })
    .find(({ title }) => pattern.test(title))
    .run();
}

// Some wait out the time-out, so they wait together.
test.concurrent.each(Object.entries(FAULTS))("the suite fails an adapter that %s", async (_, fault) => {
  await expect(runCase(fault.caughtBy, fault.spoil, fault.start)).rejects.toThrow(fault.saying);
});

test("a credential that an adapter quotes in an error or a log line is scrubbed for it", async () => {
  const careless = changing((sound, { botToken }, host) => ({
    post: (...args) =>
      sound.post(...args).catch(() => {
        host.log.warn(`posting with ${botToken} failed`);
        throw ChannelError.permanent("refused", `refused: ${botToken}`, `replace ${botToken}`);
      }),
  }));
  await expect(runCase(/lasting refusal/, careless)).resolves.toBeUndefined();
});
