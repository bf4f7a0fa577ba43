import { configId, configProxy, configUrl, z } from "../../src/channel/index.ts";

export const matrixConfig = z.strictObject({
  homeserver: configUrl.describe("The homeserver's client API, such as https://matrix.example.org"),
  accessToken: z.string().trim().min(1).describe("The token of a login that nothing else uses"),
  encryption: z.boolean().optional().describe("Read and write encrypted rooms, and encrypt new DMs"),
  recoveryKey: z
    .string()
    .trim()
    .min(1)
    .optional()
    .describe("The account's recovery key, to sign the bot's device when another client made its identity"),
  proxy: configProxy,
  dm: z
    .strictObject({
      allowFrom: z
        .array(configId)
        .optional()
        .describe("Who answers plugin approvals, and exec approvals while execApprovals.approvers is empty"),
    })
    .optional(),
  groupAllowFrom: z
    .array(configId)
    .optional()
    .describe("Who may also answer in the room where a request began, while execApprovals.approvers is empty"),
});

export type MatrixConfig = z.infer<typeof matrixConfig>;
