import { type Adapter, openNetwork } from "../../src/channel/index.ts";
import { config, type NtfyConfig } from "./config.ts";
import { fits, MAX_BUTTONS } from "./render.ts";
import { checkTopic, invite, parseTopic } from "./topics.ts";

const approvers = ["execApprovals.approvers", "commands.ownerAllowFrom"];
const TOPIC = "a topic's name, of up to 64 letters, digits, - and _";

export const ntfy: Adapter<NtfyConfig> = {
  name: "ntfy",
  title: "ntfy",
  config,
  credentials: ["token"],
  secretIds: { check: checkTopic, invite },
  approvers: { exec: approvers, plugin: approvers },
  nativeDelivery: "auto",
  // By default a server takes 60 calls at once. It then takes one in five seconds, and its 429s set that pace.
  pacing: { account: [{ count: 60, perMs: 60_000 }], direct: [{ count: 1, perMs: 1000 }], group: [] },
  capabilities: {
    notifications: { buttons: MAX_BUTTONS },
    choices: { count: MAX_BUTTONS, labelLength: 20 },
    headline: true,
  },
  commandPrefixes: ["/"],
  forms: { userId: TOPIC, address: TOPIC },
  setup: {
    steps: [
      "Choose a server: your own, or the public https://ntfy.sh, which needs no account.",
      "Its operator can read your requests, and answer them.",
    ],
  },
  parseUserId: parseTopic,
  parseAddress: (to, threadId) => (parseTopic(to) && threadId === undefined ? { type: "user", id: to } : undefined),
  fits,
  async open(account, host) {
    const { NtfyConnection } = await import("./connection.ts");
    return new NtfyConnection(account, await openNetwork(account.proxy), host);
  },
};
