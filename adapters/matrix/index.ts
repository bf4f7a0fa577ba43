import { type Adapter, CHOICE_REACTIONS, openNetwork } from "../../src/channel/index.ts";
import { parseAddress, parseUserId } from "./address.ts";
import { type MatrixConfig, matrixConfig } from "./config.ts";
import { fits } from "./content.ts";

export const matrix: Adapter<MatrixConfig> = {
  name: "matrix",
  title: "Matrix",
  config: matrixConfig,
  credentials: ["accessToken", "recoveryKey"],
  botCredential: "accessToken",
  approvers: {
    exec: ["execApprovals.approvers", "dm.allowFrom"],
    plugin: ["dm.allowFrom"],
    origin: ["groupAllowFrom"],
  },
  nativeDelivery: "auto",
  // Each homeserver sets its own limit and reports it in a 429. This one only spreads out a burst.
  pacing: { account: [{ count: 20, perMs: 1000 }], direct: [], group: [] },
  capabilities: {
    choices: { count: CHOICE_REACTIONS.length, labelLength: 200, numbered: true },
    // Each homeserver sets its own limit, which `upload` checks. Synapse's default is 50 MiB.
    files: { maxBytes: 10_000_000 },
    headline: true,
    replies: true,
  },
  // Element treats a message that starts with a slash as its own command, and does not send it.
  commandPrefixes: ["!", "/"],
  forms: {
    userId: "@name:example.org",
    address: "!room:example.org, #alias:example.org or @name:example.org, with an event id ($…) as the thread",
  },
  setup: {
    steps: [
      "Register an account for the bot on your homeserver.",
      "Log in as the bot with the curl command in the guide, and keep the access_token. A token copied out of Element cannot read encrypted chats.",
    ],
    // Element encrypts the DMs that it starts.
    keys: { encryption: true },
  },
  parseUserId,
  parseAddress,
  fits,
  async open(config, host) {
    const { MatrixConnection } = await import("./connection.ts");
    return new MatrixConnection(config, host, await openNetwork(config.proxy));
  },
};
