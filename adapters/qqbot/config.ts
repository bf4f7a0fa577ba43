import { configId, configProxy, configUrl, z } from "../../src/channel/index.ts";

/** OpenClaw writes this in `allowFrom` to mean nobody. */
const NOBODY = "openclaw:approval-disabled";

export const config = z.strictObject({
  appId: z
    .preprocess(
      (id) => (Number.isSafeInteger(id) ? String(id) : id),
      z.string().trim().regex(/^\d+$/, "expected the bot's AppID, which is a number"),
    )
    .describe("The bot's AppID, from q.qq.com"),
  clientSecret: z.string().min(1).describe("The bot's AppSecret"),
  allowFrom: z
    .array(configId)
    .transform((ids) => ids.filter((id) => id !== NOBODY))
    .optional()
    .describe("The approvers' OpenIDs, if neither execApprovals.approvers nor commands.ownerAllowFrom names any"),
  apiRoot: configUrl.optional().describe("In place of https://api.sgroup.qq.com, such as QQ's sandbox"),
  tokenRoot: configUrl.optional().describe("In place of https://bots.qq.com, which issues access tokens"),
  proxy: configProxy,
});

export type QqConfig = z.infer<typeof config>;
