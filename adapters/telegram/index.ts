import { type Adapter, configProxy, configUrl, openNetwork, z } from "../../src/channel/index.ts";
import { parseAddress, parseUserId } from "./address.ts";
import { fits } from "./render.ts";

const config = z.strictObject({
  botToken: z.string().min(1).describe("The token that @BotFather gave for this bot"),
  apiRoot: configUrl.optional().describe("A self-hosted Bot API server, in place of api.telegram.org"),
  proxy: configProxy,
});

export type TelegramConfig = z.infer<typeof config>;

const approvers = ["execApprovals.approvers", "commands.ownerAllowFrom"];
const oneASecond = { count: 1, perMs: 1000 };

export const telegram: Adapter<TelegramConfig> = {
  name: "telegram",
  title: "Telegram",
  config,
  credentials: ["botToken"],
  approvers: { exec: approvers, plugin: approvers },
  nativeDelivery: "auto",
  pacing: {
    account: [{ count: 30, perMs: 1000 }],
    direct: [oneASecond],
    group: [oneASecond, { count: 20, perMs: 60_000 }],
  },
  capabilities: {
    // Telegram publishes no limit for keyboards, and refuses very large ones. These stay well below what it takes.
    choices: { count: 30, labelLength: 64 },
    files: { maxBytes: 50_000_000 },
    headline: true,
    replies: true,
  },
  commandPrefixes: ["/"],
  forms: {
    userId: "a numeric user id such as 123456789 (send the bot /whoami)",
    address: "<chat id>, <chat id>:topic:<n> or @name",
  },
  setup: { steps: ["In Telegram, send /newbot to @BotFather.", "Keep the token that it gives you."] },
  parseUserId,
  parseAddress,
  fits,
  async open(account, host) {
    const { TelegramConnection } = await import("./connection.ts");
    return new TelegramConnection(account, await openNetwork(account.proxy), host);
  },
};
