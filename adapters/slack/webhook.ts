import { createHmac, timingSafeEqual } from "node:crypto";
import { type WebhookRequest, type WebhookResponse, z } from "../../src/channel/index.ts";
import type { Inbox } from "./inbox.ts";

const MAX_SKEW_S = 300;

const urlVerification = z.object({ type: z.literal("url_verification"), challenge: z.string() });

/** Serves events, interactivity and slash commands alike. Nothing reaches the inbox before the signature holds. */
export async function serveWebhook(request: WebhookRequest, secret: string, inbox: Inbox): Promise<WebhookResponse> {
  if (isCertificateCheck(request)) return { status: 200 };
  const flaw = signatureFlaw(request, secret);
  if (flaw) return { status: 401, body: { error: flaw } };
  let body: unknown;
  try {
    body = decode(request);
  } catch {
    return { status: 400, body: { error: "the payload is not JSON" } };
  }
  const { data: verification } = urlVerification.safeParse(body);
  if (verification) return { status: 200, body: { challenge: verification.challenge } };
  return { status: (await inbox.take(body)) ? 200 : 503 };
}

/** Slack tests a slash command's certificate with a form that it does not sign. */
function isCertificateCheck({ headers, body }: WebhookRequest): boolean {
  const isForm = String(headers["content-type"]).startsWith("application/x-www-form-urlencoded");
  return isForm && new URLSearchParams(body.toString()).get("ssl_check") === "1";
}

function signatureFlaw({ headers, body }: WebhookRequest, secret: string): string | undefined {
  const { "x-slack-request-timestamp": timestamp, "x-slack-signature": signature } = headers;
  if (typeof timestamp !== "string" || typeof signature !== "string") return "the request is not signed";
  const digest = createHmac("sha256", secret).update(`v0:${timestamp}:`).update(body).digest("hex");
  const [given, expected] = [Buffer.from(signature), Buffer.from(`v0=${digest}`)];
  if (given.length !== expected.length || !timingSafeEqual(given, expected)) {
    return "the signature does not match signingSecret";
  }
  const fresh = Math.abs(Date.now() / 1000 - Number(timestamp)) <= MAX_SKEW_S;
  return fresh ? undefined : "the request's time is more than five minutes from this server's clock";
}

/** Events are JSON, slash commands are a form, and interactivity is JSON in a form's `payload` field. */
function decode({ headers, body }: WebhookRequest): unknown {
  const text = body.toString();
  if (String(headers["content-type"]).startsWith("application/json")) return JSON.parse(text);
  const form = Object.fromEntries(new URLSearchParams(text));
  return form.payload === undefined ? form : JSON.parse(form.payload);
}
