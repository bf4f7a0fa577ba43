import { ChannelError, callSignal, type Network, parseRetryAfter } from "../../src/channel/index.ts";
import type { NtfyConfig } from "./config.ts";
import { PREFIX } from "./topics.ts";

/** A 429 names no wait. By default the server grants one more request in this time. */
const REFILL_MS = 5000;
const CODES = { badPriority: 40007, dailyLimit: 42908 };

export interface Call {
  headers?: Record<string, string>;
  body?: string;
  /** Sends no token, as a phone's button does. */
  anonymous?: boolean;
  signal?: AbortSignal;
  /** It has no time-out, and lasts until the signal aborts. */
  isStream?: boolean;
}

/** It quotes nothing that the server or a proxy said, since that may repeat the path, which names a topic. */
function failure({ status, headers }: Response, code: number | undefined, { url, token }: NtfyConfig): ChannelError {
  const answered = `${url} answered ${status}${code ? ` (ntfy's code ${code})` : ""}`;
  if (code === CODES.dailyLimit) {
    const mend = "Wait for the next day, or use an account or a server with a higher limit";
    return ChannelError.permanent("daily-limit", `${url} takes no more messages from us today`, mend);
  }
  if (status === 429)
    return ChannelError.rateLimited(parseRetryAfter(headers.get("retry-after")) ?? REFILL_MS, "account");
  if (status >= 500 || status === 408) return ChannelError.transient(answered);
  if (status === 401 || (status === 403 && !token)) {
    const cause = token ? `${url} refused the token` : `${url} has access control, and no token is set`;
    return ChannelError.permanent("bad-token", cause, "Make one with `ntfy token add USER`, and set it as token");
  }
  if (status === 403) {
    const mend = `Allow it on the server. For the topics that Countersign makes: ntfy access USER '${PREFIX}*' read-write`;
    return ChannelError.permanent("forbidden", "The token's user may not use this topic", mend);
  }
  return ChannelError.permanent(
    "refused",
    answered,
    "Check that url is an ntfy server's own address, with no redirect",
  );
}

async function codeOf(response: Response): Promise<number | undefined> {
  const { code } = Object(await response.json().catch(() => undefined));
  return typeof code === "number" ? code : undefined;
}

/** ntfy's HTTP API. Each method fails with a `ChannelError` that names no topic. */
export class Api {
  readonly #config: NtfyConfig;
  readonly #network: Network;

  constructor(config: NtfyConfig, network: Network) {
    this.#config = config;
    this.#network = network;
  }

  /** The response to a call that succeeded, with its body unread. */
  async open(method: string, path: string, call: Call = {}): Promise<Response> {
    const response = await this.#send(method, path, call);
    if (!response.ok) throw failure(response, await codeOf(response), this.#config);
    return response;
  }

  /** Any other server may answer 200 too, so the reply must have this key of ntfy's. */
  async json(method: string, path: string, key: string, call?: Call): Promise<Record<string, unknown>> {
    const response = await this.open(method, path, call);
    const text = await response.text().catch((error) => Promise.reject(this.unreachable(error)));
    const reply = Object(await Promise.try(JSON.parse, text).catch(() => undefined));
    if (key in reply) return reply;
    throw failure(response, undefined, this.#config);
  }

  mayRead(topic: string, call?: Call): Promise<boolean> {
    return this.#isAllowed("GET", `${topic}/auth`, call);
  }

  /** Publishes nothing: ntfy checks the right to write first, and then refuses the priority. */
  mayWrite(topic: string, call?: Call): Promise<boolean> {
    return this.#isAllowed("POST", topic, { ...call, headers: { "x-priority": "none" } });
  }

  /** The error for a topic that we may not use. */
  forbidden(): ChannelError {
    return failure(new Response(null, { status: 403 }), undefined, this.#config);
  }

  unreachable(error: unknown): ChannelError {
    if (error instanceof ChannelError) return error;
    const { name, cause } = error as Error & { cause?: { code?: string } };
    return ChannelError.transient(`${this.#config.url} cannot be reached (${cause?.code ?? name})`);
  }

  async #isAllowed(method: string, path: string, call: Call = {}): Promise<boolean> {
    const response = await this.#send(method, path, call);
    const code = await codeOf(response);
    if (response.ok || code === CODES.badPriority) return true;
    if (response.status === 403 || (response.status === 401 && call.anonymous)) return false;
    throw failure(response, code, this.#config);
  }

  #send(method: string, path: string, { headers, body, anonymous, signal, isStream }: Call): Promise<Response> {
    const { url, token } = this.#config;
    return this.#network
      .fetch(`${url}/${path}`, {
        method,
        headers: { ...headers, ...(token && !anonymous && { authorization: `Bearer ${token}` }) },
        body,
        // A redirect would take the topic's name to another server.
        redirect: "manual",
        signal: isStream ? signal : callSignal(signal),
      })
      .catch((error) => Promise.reject(this.unreachable(error)));
  }
}
