import { setTimeout as sleep } from "node:timers/promises";
import { type Client, createClient } from "../src/client/client.ts";
import type { FakeBot } from "../src/testing/platform.ts";
import { startGateway } from "../test/real/gateway.ts";
import { serve, serveReplicas, TOKEN } from "./server.ts";

const TIMEOUT_MS = 600_000;

/** Something that takes a request from a Telegram chat, posts its card there, and tells the requester the answer. */
export interface Contender extends AsyncDisposable {
  raise(chat: string, command: string): Promise<{ decision(): Promise<string | null> }>;
}

export type Start = (bot: FakeBot, approvers: string[]) => Promise<Contender>;

const channel = ({ config }: FakeBot, approvers: string[]): object => ({
  ...config,
  execApprovals: { enabled: true, approvers, target: "channel" },
});

async function gatewayWith(config: object): Promise<Contender & { config: object }> {
  const gateway = await startGateway(config);
  const origin = { turnSourceChannel: "telegram", turnSourceAccountId: "default" };
  return {
    config: gateway.config,
    raise: (chat, command) => gateway.raiseExec({ command, timeoutMs: TIMEOUT_MS, turnSourceTo: chat, ...origin }),
    [Symbol.asyncDispose]: gateway.stop,
  };
}

/** Countersign through its API, on SQLite or on `store`. With several replicas, each call goes to the next. */
export function countersign(store: object = {}, replicas = 1): Start {
  return async (bot, approvers) => {
    const { servers, ...stop } = await serveReplicas(
      { store, channels: { telegram: channel(bot, approvers) } },
      replicas,
    );
    const clients = servers.map(({ url }) => createClient({ url, token: TOKEN }));
    let calls = 0;
    const nextClient = (): Client => clients[calls++ % clients.length];
    return {
      ...stop,
      async raise(to, command) {
        const origin = { channel: "telegram", to };
        const record = await nextClient().raise({ kind: "exec", command, timeoutMs: TIMEOUT_MS, origin });
        return { decision: async () => (await nextClient().outcome(record)).decision };
      },
    };
  };
}

export const countersignBehindGateway: Start = async (bot, approvers) => {
  const gateway = await gatewayWith({});
  const sources = { openclaw: { main: gateway.config } };
  const server = await serve({ sources, channels: { telegram: channel(bot, approvers) } });
  return {
    raise: gateway.raise,
    async [Symbol.asyncDispose]() {
      await server[Symbol.asyncDispose]();
      await gateway[Symbol.asyncDispose]();
    },
  };
};

export const openClaw: Start = async (bot, approvers) => {
  const gateway = await gatewayWith({
    plugins: { enabled: true, allow: ["telegram"], slots: { memory: "none" } },
    channels: {
      telegram: { ...channel(bot, approvers), enabled: true, dmPolicy: "allowlist", allowFrom: approvers },
    },
  });
  // It answers before it has finished starting, and should not be timed meanwhile.
  await sleep(20_000);
  return gateway;
};
