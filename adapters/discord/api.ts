import { DefaultRestOptions, REST, type RESTOptions, type RequestData, type RouteLike } from "discord.js";
import { callSignal, type Network } from "../../src/channel/index.ts";

const UPLOAD_TIMEOUT_MS = 60_000;

/** Turns off the SDK's retries and its waiting at rate limits, because Countersign's delivery queue does both. */
export function restOptions(root: string | undefined, network: Network): Partial<RESTOptions> {
  const send = network.dispatcher ? (network.fetch as RESTOptions["makeRequest"]) : DefaultRestOptions.makeRequest;
  return {
    api: root ?? DefaultRestOptions.api,
    // The SDK's own time-out is the same for every call, and does not cover the body of the reply.
    timeout: UPLOAD_TIMEOUT_MS,
    makeRequest: (url, init) =>
      send(url, { ...init, signal: withTimeout(init.signal as AbortSignal, init.body instanceof FormData) }),
    retries: 0,
    rejectOnRateLimit: () => true,
    globalRequestsPerSecond: Number.POSITIVE_INFINITY,
    // The SDK keeps a queue for each interaction until it sweeps.
    handlerSweepInterval: 60_000,
  };
}

function withTimeout(signal: AbortSignal | undefined, isUpload: boolean): AbortSignal {
  return callSignal(signal, isUpload ? UPLOAD_TIMEOUT_MS : undefined);
}

/** Discord's HTTP API, called as the bot. It works without a gateway connection, as `doctor` needs. */
export class Api {
  readonly #rest: REST;
  readonly #token: string;

  constructor(options: Partial<RESTOptions>, token: string) {
    this.#rest = new REST(options);
    this.#token = token;
  }

  async call<Result>(
    method: "get" | "post" | "patch" | "delete",
    route: RouteLike,
    { body, files, signal }: Pick<RequestData, "body" | "files" | "signal"> = {},
  ): Promise<Result> {
    // The SDK forgets the token after a 401, and would then fail every call with "no token was set".
    this.#rest.setToken(this.#token);
    // This time-out also covers the wait in the SDK's queue.
    return (await this.#rest[method](route, {
      body,
      files,
      signal: withTimeout(signal, files !== undefined),
    })) as Result;
  }
}
