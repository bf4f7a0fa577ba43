import { isValidSlackRequest } from "@slack/bolt";
import { type WebhookRequest, type WebhookResponse, z } from "../../src/channel/index.ts";
import type { AckAfterStoreReceiver } from "./receiver.ts";

const MAX_SKEW_S = 300;

const urlVerification = z.object({ type: z.literal("url_verification"), challenge: z.string() });

/** Serves events, interactivity and slash commands. Only a correctly signed request reaches the receiver. */
export async function serveWebhook(
  request: WebhookRequest,
  secret: string,
  receiver: AckAfterStoreReceiver,
): Promise<WebhookResponse> {
  if (isCertificateCheck(request)) return { status: 200 };
  const problem = signatureProblem(request, secret);
  if (problem) return { status: 401, body: { error: problem } };
  let body: unknown;
  try {
    body = decode(request);
  } catch {
    return { status: 400, body: { error: "the payload is not JSON" } };
  }
  const { data: verification } = urlVerification.safeParse(body);
  if (verification) return { status: 200, body: { challenge: verification.challenge } };
  return { status: (await receiver.receive(body)) ? 200 : 503 };
}

/** Slack tests a slash command's certificate with a form that it does not sign. */
function isCertificateCheck({ headers, body }: WebhookRequest): boolean {
  const isForm = String(headers["content-type"]).startsWith("application/x-www-form-urlencoded");
  return isForm && new URLSearchParams(body.toString()).get("ssl_check") === "1";
}

function signatureProblem({ headers, body }: WebhookRequest, signingSecret: string): string | undefined {
  const { "x-slack-request-timestamp": timestamp, "x-slack-signature": signature } = headers;
  if (typeof timestamp !== "string" || typeof signature !== "string") return "the request is not signed";
  // Bolt refuses only old timestamps. This also refuses those in the future, and names the clock as the cause.
  const sentAt = Number(timestamp);
  const fresh = Math.abs(Date.now() / 1000 - sentAt) <= MAX_SKEW_S;
  if (!fresh) return "the request's time is more than five minutes from this server's clock";
  const valid = isValidSlackRequest({
    signingSecret,
    body: body.toString(),
    headers: { "x-slack-signature": signature, "x-slack-request-timestamp": sentAt },
  });
  return valid ? undefined : "the signature does not match signingSecret";
}

/** Events are JSON, slash commands are a form, and interactivity is JSON in a form's `payload` field. */
function decode({ headers, body }: WebhookRequest): unknown {
  const text = body.toString();
  if (String(headers["content-type"]).startsWith("application/json")) return JSON.parse(text);
  const form = Object.fromEntries(new URLSearchParams(text));
  return form.payload === undefined ? form : JSON.parse(form.payload);
}
