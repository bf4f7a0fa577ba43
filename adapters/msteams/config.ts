import { configId, configProxy, configUrl, z } from "../../src/channel/index.ts";

const guid = (what: string): z.ZodType<string, string> =>
  z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.guid(`expected the ${what}, a GUID from the app registration's Overview page`));

export const config = z.strictObject({
  appId: guid("Application (client) ID").describe("The bot's Microsoft App ID"),
  appPassword: z.string().min(1).describe("The value of a client secret of the app registration"),
  tenantId: guid("Directory (tenant) ID").describe("The bot's tenant. Activities from any other are refused"),
  allowFrom: z.array(configId).optional().describe("The approvers, as Entra (AAD) object ids"),
  defaultTo: configId.optional().describe("`user:<object id>`: the approver while `allowFrom` is empty"),
  serviceUrl: configUrl
    .default("https://smba.trafficmanager.net/teams")
    .describe("Where to reach a conversation that has not yet sent the bot anything"),
  proxy: configProxy,
  // All or none, so that one cloud's secret never goes to another's login.
  cloud: z
    .strictObject({
      loginUrl: configUrl.describe("The Entra authority that issues the bot's token, without the tenant"),
      metadataUrl: configUrl.describe("The OpenID metadata that lists the keys with which Teams signs"),
      issuer: configUrl.describe("The issuer of Teams' tokens, which is also the audience of the bot's"),
    })
    .default({
      loginUrl: "https://login.microsoftonline.com",
      metadataUrl: "https://login.botframework.com/v1/.well-known/openidconfiguration",
      issuer: "https://api.botframework.com",
    })
    .describe("The sign-in endpoints of a sovereign cloud"),
});

export type Config = z.output<typeof config>;
