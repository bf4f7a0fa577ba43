import { randomUUID } from "node:crypto";
// The SDK's HTTP layer alone. Its full client takes four times the memory, retries by itself, and advances the
// sync token before events are stored. These paths are not its main entry, so package.json pins its exact version.
import { FetchHttpApi } from "matrix-js-sdk/lib/http-api/fetch.js";
import type { Method } from "matrix-js-sdk/lib/http-api/method.js";
import { TypedEventEmitter } from "matrix-js-sdk/lib/models/typed-event-emitter.js";
import { ChannelError, callSignal, type Network } from "../../src/channel/index.ts";
import type { MatrixConfig } from "./config.ts";
import type { Content } from "./content.ts";
import { channelError } from "./errors.ts";

const TIMEOUT_MS = 20_000;
const UPLOAD_TIMEOUT_MS = 60_000;
const ignore = (): void => {};
const silent = { trace: ignore, debug: ignore, info: ignore, warn: ignore, error: ignore, getChild: () => silent };

export interface Identity {
  userId: string;
  deviceId?: string;
}

export interface CallOptions {
  query?: Record<string, string | string[] | number | undefined>;
  body?: object;
  signal?: AbortSignal;
  /** How long the homeserver was asked to wait for new events before it responds. */
  longPollMs?: number;
  /** Makes this a call to the media store, with a body of bytes that have this content type. */
  mediaType?: string;
}

/** A path whose interpolated parts are escaped. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** For edits, reactions and redactions. The `_` tells them apart from posts when they come back in a sync. */
export function randomTransactionId(): string {
  return `_${randomUUID()}`;
}

export function isPostKey(transactionId: string): boolean {
  return !transactionId.startsWith("_");
}

/** The client-server API, as one account. */
export class Api {
  readonly #config: MatrixConfig;
  readonly #network: Network;
  #identity?: Identity;
  #limitedUntil = 0;

  constructor(config: MatrixConfig, network: Network) {
    this.#config = config;
    this.#network = network;
  }

  async call<T>(method: "GET" | "POST" | "PUT", route: string, options: CallOptions = {}): Promise<T> {
    const { mediaType, longPollMs = 0 } = options;
    const signal = callSignal(options.signal, mediaType ? UPLOAD_TIMEOUT_MS : TIMEOUT_MS + longPollMs);
    let unreachable: ChannelError | undefined;
    const http = new FetchHttpApi(new TypedEventEmitter(), {
      baseUrl: this.#config.homeserver,
      accessToken: this.#config.accessToken,
      prefix: mediaType ? "/_matrix/media" : "/_matrix/client",
      onlyData: true,
      logger: silent,
      // The SDK's own time-out leaves a timer running and does not cover the body, and its error drops the cause.
      fetchFn: (url, init) =>
        this.#network.fetch(String(url), { ...init, signal }).catch((error) => {
          unreachable =
            error instanceof ChannelError
              ? error
              : ChannelError.transient(`the homeserver could not be reached (${error.cause?.code ?? error.name})`);
          throw error;
        }),
    });
    try {
      const headers = mediaType ? { "Content-Type": mediaType } : undefined;
      return await http.authedRequest<T>(method as Method, route, options.query, options.body, {
        headers,
        priority: undefined,
      });
    } catch (error) {
      if (signal.reason?.name === "TimeoutError") throw ChannelError.transient("the homeserver did not answer in time");
      throw unreachable ?? channelError(error);
    }
  }

  async whoami(signal?: AbortSignal): Promise<Identity> {
    const who = await this.call<{ user_id: string; device_id?: string }>("GET", "/v3/account/whoami", { signal });
    this.#identity = { userId: who.user_id, deviceId: who.device_id };
    return this.#identity;
  }

  async userId(): Promise<string> {
    return (this.#identity ?? (await this.whoami())).userId;
  }

  /** Returns the event's id. Sending again with the same key returns the same id, and sends nothing new. */
  send(roomId: string, type: string, content: Content, key: string, signal?: AbortSignal): Promise<string> {
    return this.#write(path`/v3/rooms/${roomId}/send/${type}/${key}`, content, signal);
  }

  /** Returns the file's `mxc:` URI. */
  async upload(body: Uint8Array, mediaType: string, filename?: string): Promise<string> {
    const options = { body, mediaType, query: { filename } };
    return (await this.call<{ content_uri: string }>("POST", "/v3/upload", options)).content_uri;
  }

  async redact(roomId: string, eventId: string, signal?: AbortSignal): Promise<void> {
    await this.#write(path`/v3/rooms/${roomId}/redact/${eventId}/${randomTransactionId()}`, {}, signal);
  }

  /** Cards, reactions and redactions share one limit, so a 429 for any of them holds back all. */
  async #write(route: string, body: Content, signal?: AbortSignal): Promise<string> {
    const wait = this.#limitedUntil - Date.now();
    if (wait > 0) throw ChannelError.rateLimited(wait, "account");
    try {
      return (await this.call<{ event_id: string }>("PUT", route, { body, signal })).event_id;
    } catch (error) {
      if (error instanceof ChannelError && error.fault.kind === "rate-limited") {
        this.#limitedUntil = Date.now() + error.fault.retryAfterMs;
      }
      throw error;
    }
  }
}
