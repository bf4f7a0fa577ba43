import { type Host, plainText, type WebhookRequest, type WebhookResponse } from "../../src/channel/index.ts";
import { type Activity, buttonEvent, isFromTenant, parseActivity, senderOf, textEvent } from "./activity.ts";
import { decodeConversation } from "./address.ts";
import { within } from "./deadline.ts";
import type { References } from "./references.ts";
import { CHANNEL_ID, type Verifier } from "./verifier.ts";

/** Teams waits 5 s for an invoke and 15 s for anything else. The rest is left for the network. */
const INVOKE_DEADLINE_MS = 3_500;
const MESSAGE_DEADLINE_MS = 10_000;

const NOT_YET = "Not confirmed yet. The card will change if your answer counts; if it does not change, press again.";
const NOT_STORED = "Your answer could not be stored. Press again in a moment.";
const NO_REPLY = "The card changes once an answer counts.";

interface Parts {
  tenantId: string;
  host: Host;
  verifier: Verifier;
  references: References;
}

export function createWebhook({
  tenantId,
  host,
  verifier,
  references,
}: Parts): (request: WebhookRequest) => Promise<WebhookResponse> {
  /** Anyone can cause a 401, so those stay out of the log unless it is asked for. */
  function refuse(status: number, why: string): WebhookResponse {
    host.log[status === 401 ? "debug" : "warn"](`refused an activity: ${why}`);
    return { status };
  }

  /** Whether the work got stored. Teams may have had its response by then, so a failure is logged here. */
  function stored(what: string, work: Promise<void>): Promise<boolean> {
    return work.then(
      () => true,
      (error: Error) => {
        host.log.warn(`could not store ${what}: ${error.message}`);
        return false;
      },
    );
  }

  async function keepReference(activity: Activity): Promise<void> {
    const { id, direct } = decodeConversation(activity.conversation.id);
    const sender = senderOf(activity);
    await references.keepServiceUrl(id, activity.serviceUrl);
    // An install may be an admin's doing, so only what is said or pressed in a chat shows whose it is.
    const spoke = activity.type === "message" || activity.type === "invoke";
    if (direct && spoke && sender.human) await references.keepPersonalChat(sender.id, id);
  }

  /** The response's message is shown only to the person who pressed. */
  async function onInvoke(activity: Activity, msLeft: number): Promise<WebhookResponse> {
    const event = buttonEvent(activity);
    if (!event) return { status: 501 };
    let replied: string | undefined;
    event.reply = async (reply) => {
      replied = plainText(reply);
    };
    const received = stored("an answer", host.receive(event));
    void stored("a conversation reference", keepReference(activity));
    const done = await within(msLeft, received);
    const value = replied ?? (done === undefined ? NOT_YET : done ? NO_REPLY : NOT_STORED);
    return { status: 200, body: { statusCode: 200, type: "application/vnd.microsoft.activity.message", value } };
  }

  /** The reference goes first, since a reply needs it. */
  async function take(activity: Activity): Promise<boolean> {
    const kept = await stored("a conversation reference", keepReference(activity));
    const event = textEvent(activity);
    return event ? stored("a command", host.receive(event)) : kept;
  }

  return async ({ headers, body }) => {
    const arrived = performance.now();
    const verdict = await verifier.verify(String(headers.authorization)).catch((error: Error) => error);
    if (verdict instanceof Error) return refuse(503, verdict.message);
    if ("refused" in verdict) return refuse(401, verdict.refused);

    const activity = parseActivity(body);
    if (!activity) return refuse(400, "its body is not an activity");
    if (activity.serviceUrl !== verdict.serviceUrl) return refuse(401, "its token is for another service URL");
    if (activity.channelId !== CHANNEL_ID) return refuse(403, "it is not from Teams");
    if (!isFromTenant(activity, tenantId)) return refuse(403, "it is not from the tenant in tenantId");

    const spent = performance.now() - arrived;
    if (activity.type === "invoke") return onInvoke(activity, INVOKE_DEADLINE_MS - spent);
    // What is not stored is not confirmed. If Teams sends it again, it still counts once.
    return { status: (await within(MESSAGE_DEADLINE_MS - spent, take(activity))) ? 200 : 503 };
  };
}
