import { type Adapter, configUrl, z } from "countersign/channel";
import { toHtml } from "./html.ts";

const config = z.strictObject({ url: configUrl, token: z.string().min(1) });
export type Config = z.infer<typeof config>;

const approvers = ["execApprovals.approvers", "commands.ownerAllowFrom"];
const perRoom = [{ count: 1, perMs: 1000 }];

export default {
  name: "acme",
  title: "Acme Chat",
  config,
  credentials: ["token"],
  approvers: { exec: approvers, plugin: approvers },
  nativeDelivery: "auto",
  pacing: { account: [], direct: perRoom, group: perRoom },
  capabilities: { choices: { count: 12, labelLength: 40 } },
  commandPrefixes: ["/"],
  forms: { userId: "a user id such as U7", address: "a room such as R3, or a user id" },

  parseUserId: (entry) => (/^U\d+$/.test(entry) ? entry : undefined),
  parseAddress(to, threadId) {
    if (/^[RD]\d+$/.test(to)) return { type: "conversation", id: to, threadId };
    return /^U\d+$/.test(to) && threadId === undefined ? { type: "user", id: to } : undefined;
  },
  fits: (message) => toHtml(message).length <= 4000,
  open: async (account, host) => (await import("./connection.ts")).connect(account, host),
} satisfies Adapter<Config>;
