import { ChannelError, callSignal, type Network, parseRetryAfter, z } from "../../src/channel/index.ts";
import type { QqConfig } from "./config.ts";
import { Refusal } from "./errors.ts";

/** QQ issues a new token only in the last minute of the old one. */
const RENEW_BEFORE_MS = 30_000;

const grant = z.object({ access_token: z.string().min(1), expires_in: z.coerce.number() });
const failure = z.object({ code: z.coerce.number().catch(0), message: z.string().catch("") });

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function expected<T>(shape: z.ZodType<T>, body: unknown): T {
  const { success, data } = shape.safeParse(body);
  if (success) return data;
  throw ChannelError.transient("the reply is not one of QQ's; check apiRoot, tokenRoot and any proxy");
}

/** QQ's HTTP API for one bot. A call that QQ refuses rejects with a `Refusal`. */
export class Api {
  readonly #config: QqConfig;
  readonly #network: Network;
  #token: { value: string; renewAt: number } | undefined;
  #renewing: Promise<string> | undefined;

  constructor(config: QqConfig, network: Network) {
    this.#config = config;
    this.#network = network;
  }

  /** The value of the `Authorization` header, which the gateway takes too. */
  async authorization(): Promise<string> {
    if (this.#token && Date.now() < this.#token.renewAt) return `QQBot ${this.#token.value}`;
    this.#renewing ??= this.#renew().finally(() => {
      this.#renewing = undefined;
    });
    return `QQBot ${await this.#renewing}`;
  }

  forgetToken(): void {
    this.#token = undefined;
  }

  async call<T>(shape: z.ZodType<T>, method: string, path: string, body?: object, signal?: AbortSignal): Promise<T> {
    const url = (this.#config.apiRoot ?? "https://api.sgroup.qq.com") + path;
    const send = async (): Promise<T> =>
      expected(shape, await this.#fetch(url, { method, body, signal, authorization: await this.authorization() }));
    try {
      return await send();
    } catch (error) {
      if (!(error instanceof Refusal) || error.status !== 401) throw error;
      // A token can end early. The call had no effect, so it is safe to repeat.
      this.forgetToken();
      return send();
    }
  }

  async #renew(): Promise<string> {
    const { appId, clientSecret, tokenRoot = "https://bots.qq.com" } = this.#config;
    const reply = await this.#fetch(`${tokenRoot}/app/getAppAccessToken`, {
      method: "POST",
      body: { appId, clientSecret },
    });
    const { access_token: value, expires_in: seconds } = expected(grant, reply);
    this.#token = { value, renewAt: Date.now() + seconds * 1000 - RENEW_BEFORE_MS };
    return value;
  }

  async #fetch(
    url: string,
    call: { method: string; body?: object; signal?: AbortSignal; authorization?: string },
  ): Promise<unknown> {
    const { method, body, signal, authorization } = call;
    const response = await this.#network.fetch(url, {
      method,
      // A redirect would carry the secret to another host.
      redirect: "manual",
      headers: { "content-type": "application/json", ...(authorization && { authorization }) },
      body: body && JSON.stringify(body),
      signal: callSignal(signal),
    });
    const reply = parsed(await response.text());
    // An error can come with status 200.
    const { code = 0, message = "" } = failure.safeParse(reply).data ?? {};
    if (response.ok && code === 0) return reply;

    const words = authorization ? message.replaceAll(authorization.slice("QQBot ".length), "…") : message;
    const retryAfterMs = parseRetryAfter(response.headers.get("retry-after"));
    throw new Refusal(response.status, code, words.slice(0, 200), retryAfterMs);
  }
}
