import { GatewayClientRequestError } from "@openclaw/gateway-client";
import { readPairingConnectErrorDetails } from "@openclaw/gateway-protocol/connect-error-details";
import { z } from "zod";
import { ChannelError } from "../../channel/index.ts";

export const ADMIN_SCOPE = "operator.admin";

const SET_TOKEN = "Set this source's token to the gateway's gateway.auth.token (or its OPENCLAW_GATEWAY_TOKEN).";
const SET_PASSWORD =
  "Set this source's password to the gateway's gateway.auth.password (or its OPENCLAW_GATEWAY_PASSWORD).";
const SET_EITHER =
  "Set this source's token to the gateway's gateway.auth.token, or its password to gateway.auth.password.";
const CHECK_URL = "Set this source's url to the gateway's WebSocket address, such as ws://127.0.0.1:18789.";

const errorDetails = z.object({ code: z.string(), reason: z.string(), httpStatus: z.number() }).partial().catch({});

export function missingScope(granted: readonly string[]): ChannelError {
  return ChannelError.permanent(
    "missing-scope",
    `the gateway granted ${granted.join(", ") || "no scopes"}, and only ${ADMIN_SCOPE} sees an agent's requests`,
    `${SET_EITHER} If \`openclaw devices list\` on the gateway's host shows a request from Countersign, approve it.`,
  );
}

export function editingOff(): ChannelError {
  return ChannelError.permanent(
    "editing-off",
    "editing this gateway's policy is turned off",
    "Set editPolicy: true on this source, under sources.openclaw.",
  );
}

export function hasReason(refusal: GatewayClientRequestError, ...reasons: string[]): boolean {
  return reasons.includes(errorDetails.parse(refusal.details).reason ?? "");
}

/** As from a gateway that is older than the method. */
export const isUnknownMethod = ({ message }: GatewayClientRequestError): boolean =>
  message.startsWith("unknown method");

export function isNotFound(error: unknown): boolean {
  return (
    error instanceof GatewayClientRequestError && errorDetails.parse(error.details).reason === "APPROVAL_NOT_FOUND"
  );
}

/** The paths of what was wrong, and none of the values, which may hold secrets. */
export function badFields(error: z.ZodError): string {
  return error.issues.map((issue) => issue.path.join(".") || "payload").join(", ");
}

/** Turns a failure of the client, in connecting or in a call, into one that the admin can act on. */
export function toChannelError(error: unknown, secrets: readonly (string | undefined)[]): ChannelError {
  if (error instanceof ChannelError) return error;
  // A refused connection to a name with two addresses is an AggregateError, which has a code and no message.
  const said = error instanceof Error ? error.message || String((error as NodeJS.ErrnoException).code) : String(error);
  const message = secrets.reduce<string>((text, secret) => (secret ? text.replaceAll(secret, "***") : text), said);

  if (error instanceof GatewayClientRequestError) return refusal(error, message);
  if (said.startsWith("SECURITY ERROR")) {
    return ChannelError.permanent(
      "insecure-url",
      "the gateway's token or password would cross a public network unencrypted",
      "Use a wss:// url, or reach the gateway through an SSH tunnel at ws://127.0.0.1.",
    );
  }
  if (/CERT|UNABLE_TO_VERIFY/.test(String((error as NodeJS.ErrnoException).code))) {
    return ChannelError.permanent(
      "bad-certificate",
      `the gateway's certificate is not accepted: ${message}`,
      "Renew or correct the certificate. For a private certificate authority, set NODE_EXTRA_CA_CERTS to its PEM file.",
    );
  }
  return ChannelError.transient(`no connection to the gateway: ${message}`);
}

function refusal(error: GatewayClientRequestError, message: string): ChannelError {
  const { code = "", httpStatus } = errorDetails.parse(error.details);
  if (httpStatus !== undefined) return upgradeRefusal(httpStatus);

  switch (code) {
    case "PAIRING_REQUIRED": {
      // `readPairingConnectErrorDetails` drops an id that holds shell syntax, so this command is safe to paste.
      const requestId = readPairingConnectErrorDetails(error.details)?.requestId;
      const command = requestId ? `openclaw devices approve ${requestId}` : "openclaw devices approve --latest";
      return ChannelError.permanent(
        "pairing-required",
        // The id is in the cause so that a new pairing request is logged, since a repeated cause is logged only once.
        `the gateway has not approved this device yet${requestId ? ` (request ${requestId})` : ""}`,
        `On the gateway's host, run: ${command}`,
      );
    }
    case "AUTH_RATE_LIMITED":
      return ChannelError.rateLimited(error.retryAfterMs ?? 60_000, "account");
    case "AUTH_SCOPE_MISMATCH":
      return missingScope([]);
    case "AUTH_TOKEN_MISSING":
      return ChannelError.permanent("bad-token", "the gateway wants a token, and none is set", SET_TOKEN);
    case "AUTH_TOKEN_MISMATCH":
      return ChannelError.permanent("bad-token", "the gateway refused the token", SET_TOKEN);
    case "AUTH_PASSWORD_MISSING":
      return ChannelError.permanent("bad-token", "the gateway wants a password, and none is set", SET_PASSWORD);
    case "AUTH_PASSWORD_MISMATCH":
      return ChannelError.permanent("bad-token", "the gateway refused the password", SET_PASSWORD);
    case "AUTH_DEVICE_TOKEN_MISMATCH":
      return ChannelError.permanent("bad-token", "the gateway no longer accepts this device's token", SET_EITHER);
    case "PROTOCOL_MISMATCH":
      return ChannelError.permanent(
        "protocol-mismatch",
        "the gateway speaks another version of the protocol",
        "Update whichever of OpenClaw and Countersign is older.",
      );
  }
  if (code.startsWith("AUTH_")) {
    return ChannelError.permanent(
      "bad-token",
      `the gateway takes no token or password here (${message})`,
      `Set the gateway's gateway.auth.mode to "token" or "password". ${SET_EITHER}`,
    );
  }
  return ChannelError.transient(`the gateway refused: ${message}`);
}

/** Only the status is passed on: the body may be a proxy's page that repeats the URL. */
function upgradeRefusal(status: number): ChannelError {
  const cause = `the gateway's address answered HTTP ${status}`;
  if (status >= 500 || status === 408 || status === 429) return ChannelError.transient(cause);
  const mend = `${CHECK_URL} A proxy in between must pass WebSockets, and be listed in gateway.trustedProxies.`;
  return ChannelError.permanent("bad-url", cause, mend);
}
