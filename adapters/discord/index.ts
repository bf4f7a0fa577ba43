import { type Adapter, type Address, configProxy, configUrl, openNetwork, z } from "../../src/channel/index.ts";
import { fits } from "./markdown.ts";

const config = z.strictObject({
  token: z.string().min(1).describe("The bot's token, from the Bot page of the Discord Developer Portal"),
  apiRoot: configUrl.optional().describe("Stands in for https://discord.com/api"),
  proxy: configProxy,
});

export type DiscordConfig = z.infer<typeof config>;

const BARE_ID = /^\d{17,20}$/;
const USER = /^(?:user:(\d{17,20})|<@!?(\d{17,20})>)$/i;
const CHANNEL = /^(?:channel:(\d{17,20})|<#(\d{17,20})>)$/i;

function idIn(text: string, form: RegExp): string | undefined {
  const match = form.exec(text);
  return match?.[1] ?? match?.[2];
}

/** A bare id is refused: a user id and a channel id look the same. */
function parseAddress(to: string, threadId?: string): Address | undefined {
  const user = idIn(to, USER);
  if (user) return threadId === undefined ? { type: "user", id: user } : undefined;
  const id = idIn(to, CHANNEL);
  if (!id) return undefined;
  if (threadId === undefined) return { type: "conversation", id };
  return BARE_ID.test(threadId) ? { type: "conversation", id, threadId } : undefined;
}

const APPROVERS = ["execApprovals.approvers", "commands.ownerAllowFrom"];
const PER_CHANNEL = [{ count: 5, perMs: 5000 }];

export const discord: Adapter<DiscordConfig> = {
  name: "discord",
  title: "Discord",
  config,
  credentials: ["token"],
  approvers: { exec: APPROVERS, plugin: APPROVERS },
  nativeDelivery: "off",
  // Discord allows 50 calls a second. The rest is left for looking up channels.
  pacing: { account: [{ count: 40, perMs: 1000 }], direct: PER_CHANNEL, group: PER_CHANNEL },
  capabilities: {
    // Five rows of five buttons, less the row for the decisions.
    choices: { count: 20, labelLength: 80 },
    files: { maxBytes: 10 * 1024 * 1024 },
    headline: true,
    replies: true,
  },
  commandPrefixes: ["/"],
  forms: { userId: 'a user id in quotes, such as "123456789012345678"', address: "channel:<id> or user:<id>" },
  setup: {
    steps: [
      "At https://discord.com/developers/applications, create an application.",
      "On its Bot page, choose Reset Token and keep the token.",
      "Add the bot to a server that you are in, with the address in the guide.",
    ],
  },
  parseUserId: (entry) => (BARE_ID.test(entry) ? entry : idIn(entry, USER)),
  parseAddress,
  fits,
  async open(account, host) {
    const { DiscordConnection } = await import("./connection.ts");
    return new DiscordConnection(account, await openNetwork(account.proxy), host);
  },
};
