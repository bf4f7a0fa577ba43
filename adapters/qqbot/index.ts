import { type Adapter, openNetwork } from "../../src/channel/index.ts";
import { parseAddress, parseUserId } from "./address.ts";
import { config, type QqConfig } from "./config.ts";
import { fits, MOST_CHOICES } from "./render.ts";

const approvers = ["execApprovals.approvers", "commands.ownerAllowFrom", "allowFrom"];
const perChat = [
  { count: 1, perMs: 1000 },
  { count: 20, perMs: 60_000 },
];

export const qqbot: Adapter<QqConfig> = {
  name: "qqbot",
  title: "QQ",
  config,
  credentials: ["clientSecret"],
  approvers: { exec: approvers, plugin: approvers },
  nativeDelivery: "auto",
  // QQ's limits for a bot whose owner is not verified. One a second in a chat is ours: it lets outcomes gather.
  pacing: {
    account: [
      { count: 5, perMs: 1000 },
      { count: 30, perMs: 60_000 },
    ],
    direct: perChat,
    group: perChat,
  },
  capabilities: { choices: { count: MOST_CHOICES, labelLength: 64 }, headline: true, edits: false },
  commandPrefixes: ["/"],
  forms: {
    userId: "an OpenID of 32 hexadecimal digits, not a QQ number",
    address: "c2c:<OpenID> or group:<OpenID>",
  },
  idsPerBot: true,
  setup: {
    steps: [
      "Sign in at https://q.qq.com, and create a bot.",
      "Keep the AppID and the AppSecret from its settings page.",
      "Add the bot in QQ, and in its settings there turn on 允许主动发送, so that it may write first.",
    ],
  },
  parseUserId,
  parseAddress,
  fits,
  async open(account, host) {
    const { connect } = await import("./connection.ts");
    return connect(account, await openNetwork(account.proxy), host);
  },
};
