import { type Adapter, openNetwork, type Rate } from "../../src/channel/index.ts";
import { parseAddress, parseUserId } from "./address.ts";
import { fits, MAX_CHOICES } from "./card.ts";
import { type Config, config } from "./config.ts";

const APPROVERS = ["allowFrom", "defaultTo"];

const PER_CONVERSATION: Rate[] = [
  { count: 7, perMs: 1_000 },
  { count: 8, perMs: 2_000 },
  { count: 60, perMs: 30_000 },
  { count: 1_800, perMs: 3_600_000 },
];

export const msteams: Adapter<Config> = {
  name: "msteams",
  title: "Microsoft Teams",
  config,
  credentials: ["appPassword"],
  approvers: { exec: APPROVERS, plugin: APPROVERS },
  pacing: { account: [{ count: 50, perMs: 1_000 }], direct: PER_CONVERSATION, group: PER_CONVERSATION },
  // No `replies`: outside a personal chat, a reply reaches the bot only if it also mentions it.
  capabilities: { choices: { count: MAX_CHOICES, labelLength: 75 }, headline: true },
  commandPrefixes: ["/"],
  forms: { userId: "an Entra (AAD) object id, which is a GUID", address: "user:<object id> or conversation:<id>" },
  webhookPath: "messages",
  setup: {
    steps: [
      "In the Azure portal, create a single-tenant Azure Bot, add its Microsoft Teams channel, and make a client secret.",
      "Set its messaging endpoint to https://<your host>/msteams/default/messages, and let a proxy pass that here.",
      "Package and upload the app as the guide shows, and add it for yourself in Teams.",
    ],
  },
  parseUserId,
  parseAddress,
  fits,
  async open(account, host) {
    const { connect } = await import("./connection.ts");
    return connect(account, host, await openNetwork(account.proxy));
  },
};
