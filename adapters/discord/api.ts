import { DefaultRestOptions, REST, type RESTOptions, type RequestData, type RouteLike } from "@discordjs/rest";
import type { Network } from "../../src/channel/index.ts";

const TIMEOUT_MS = 15_000;

/** Discord's HTTP API with no retries and no waiting. Without a token it serves interactions, which bring their own. */
export class Api {
  readonly #rest: REST;
  readonly #token: string | undefined;

  constructor(root: string | undefined, network: Network, token?: string) {
    this.#token = token;
    this.#rest = new REST({
      api: root ?? DefaultRestOptions.api,
      ...(network.dispatcher && { makeRequest: network.fetch as RESTOptions["makeRequest"] }),
      retries: 0,
      rejectOnRateLimit: () => true,
      globalRequestsPerSecond: Number.POSITIVE_INFINITY,
      // The SDK keeps a queue for each interaction until it sweeps.
      handlerSweepInterval: 60_000,
    });
  }

  async call<Result>(
    method: "get" | "post" | "patch" | "delete",
    route: RouteLike,
    { body, signal }: Pick<RequestData, "body" | "signal"> = {},
  ): Promise<Result> {
    // The SDK forgets the token after a 401, and would report every later call as a mistake of ours.
    if (this.#token !== undefined) this.#rest.setToken(this.#token);
    // Its own time-out covers neither its queue nor the body of the reply.
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    const request = {
      body,
      auth: this.#token !== undefined,
      signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
    };
    return (await this.#rest[method](route, request)) as Result;
  }
}
