import type { Adapter, Connection } from "../../src/channel/index.ts";
import { parseAddress, parseUserId } from "./address.ts";
import { fits } from "./blocks.ts";
import { MAX_CHOICES, MAX_LABEL_CHARS } from "./buttons.ts";
import { type SlackConfig, slackConfig } from "./config.ts";
import { MAX_FILE_BYTES } from "./files.ts";

const ONE_A_SECOND = [{ count: 1, perMs: 1000 }];
/** Slack's Tier 3, which `chat.update` and `chat.delete` each have. */
const TIER_3 = [{ count: 50, perMs: 60_000 }];

export const slack: Adapter<SlackConfig> = {
  name: "slack",
  title: "Slack",
  config: slackConfig,
  credentials: ["botToken", "appToken", "signingSecret"],
  botCredential: "botToken",
  approvers: {
    exec: ["execApprovals.approvers", "commands.ownerAllowFrom"],
    plugin: ["allowFrom", "defaultTo"],
    origin: ["allowFrom"],
  },
  nativeDelivery: "off",
  pacing: {
    account: [],
    direct: ONE_A_SECOND,
    group: ONE_A_SECOND,
    methods: { post: [{ count: 300, perMs: 60_000 }], update: TIER_3, remove: TIER_3 },
  },
  capabilities: {
    choices: { count: MAX_CHOICES, labelLength: MAX_LABEL_CHARS },
    files: { maxBytes: MAX_FILE_BYTES },
    headline: true,
    replies: true,
  },
  // A card may be in a thread, where Slack has no slash commands.
  commandPrefixes: ["!", "/"],
  forms: {
    userId: "a member id such as U012AB3CD",
    address: 'channel:<id> or user:<id>, and for a thread a ts in quotes such as "1712345678.000100"',
  },
  webhookPath: "events",
  setup: {
    steps: [
      "At https://api.slack.com/apps, create an app from slack-manifest.json, which is beside the guide.",
      "On Basic Information, generate an app-level token with the scope connections:write.",
      "On OAuth & Permissions, install the app and copy the Bot User OAuth Token.",
    ],
  },
  parseUserId,
  parseAddress,
  fits,
  async open(config, host): Promise<Connection> {
    const { connect } = await import("./connection.ts");
    return connect(config, host);
  },
};
