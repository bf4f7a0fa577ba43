import type { App } from "@microsoft/teams.apps";
import type { Host, WebhookRequest, WebhookResponse } from "../../src/channel/index.ts";
import { CHANNEL_ID, isFromTenant, validActivity } from "./activity.ts";
import type { Config } from "./config.ts";
import { arrivalTime } from "./routes.ts";
import type { SigningKeys } from "./signing-keys.ts";
import { checkToken } from "./token-check.ts";

/** The messaging endpoint. It makes the checks that the SDK does not, and gives the SDK the activities that pass. */
export function createWebhook(
  app: App,
  config: Config,
  keys: SigningKeys,
  log: Host["log"],
): (request: WebhookRequest) => Promise<WebhookResponse> {
  /** Anyone can cause a 401, so those are logged only at debug level. */
  function refuse(status: number, reason: string): WebhookResponse {
    log[status === 401 ? "debug" : "warn"](`refused an activity: ${reason}`);
    return { status };
  }

  return async ({ headers, body }) => {
    const arrived = performance.now();
    const check = await checkToken(String(headers.authorization), config, keys);
    if (check.result !== "valid") return refuse(check.result === "invalid" ? 401 : 503, check.reason);

    const activity = validActivity(body);
    if (!activity) return refuse(400, "its body is not an activity");
    if (activity.serviceUrl !== check.serviceUrl) return refuse(401, "its token is for another service URL");
    if (activity.channelId !== CHANNEL_ID) return refuse(403, "it is not from Teams");
    if (!isFromTenant(activity, config.tenantId)) return refuse(403, "it is not from the tenant in tenantId");
    // The SDK has built-in routes for sign-in invokes, which would call Microsoft's user token service.
    if (activity.type === "invoke" && activity.name !== "adaptiveCard/action") return { status: 501 };

    return arrivalTime.run(arrived, () => app.process({ token: check.token, body: activity }));
  };
}
