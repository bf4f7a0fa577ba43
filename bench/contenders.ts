import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "../src/client/client.ts";
import type { FakeBot } from "../src/testing/platform.ts";
import { startGateway } from "../test/real/gateway.ts";
import { serve, TOKEN } from "./server.ts";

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

export const countersign: Start = async (bot, approvers) => {
  const server = await serve({ channels: { telegram: channel(bot, approvers) } });
  const client = createClient({ url: server.url, token: TOKEN });
  return {
    ...server,
    async raise(to, command) {
      const origin = { channel: "telegram", to };
      const record = await client.raise({ kind: "exec", command, timeoutMs: TIMEOUT_MS, origin });
      return { decision: async () => (await client.outcome(record)).decision };
    },
  };
};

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
