import { configId, configProxy, configUrl, z } from "../../src/channel/index.ts";

const credential = z.string().min(1);

export const slackConfig = z
  .strictObject({
    mode: z
      .enum(["socket", "http"])
      .default("socket")
      .describe("How events arrive: over a socket that Countersign opens, or as signed HTTP requests"),
    botToken: credential.describe("The Bot User OAuth Token, xoxb-…"),
    appToken: credential.optional().describe("For socket mode: an app-level token with connections:write, xapp-…"),
    signingSecret: credential.optional().describe("For http mode: the app's Signing Secret"),
    allowFrom: z
      .array(configId)
      .optional()
      .describe("Member ids that may answer plugin requests, and any request in the chat where it began"),
    defaultTo: configId.optional().describe("If this names a user, the plugin approver while allowFrom is empty"),
    apiRoot: configUrl.optional().describe("The Web API's address, in place of https://slack.com/api"),
    proxy: configProxy,
  })
  .superRefine((config, context) => {
    const [key, source] =
      config.mode === "socket"
        ? (["appToken", "an app-level token with the connections:write scope"] as const)
        : (["signingSecret", "the Signing Secret"] as const);
    if (config[key] !== undefined) return;
    const message = `mode "${config.mode}" needs this key: set it to ${source}, from the app's Basic Information page`;
    context.addIssue({ code: "custom", path: [key], message });
  });

export type SlackConfig = z.infer<typeof slackConfig>;
