import { SimpleShardingStrategy, type WebSocketManager, WebSocketShardEvents } from "@discordjs/ws";
import {
  type APIApplication,
  type APIGatewayBotInfo,
  Client,
  DefaultRestOptions,
  Events,
  GatewayDispatchEvents,
  type GatewayDispatchPayload,
  GatewayOpcodes,
  type GatewayReadyDispatchData,
  type Interaction,
  Options,
  type RESTOptions,
  Routes,
} from "discord.js";
import { fail } from "./errors.ts";

/** What the code that runs the gateway's sockets needs from the client. */
export interface ClientLink {
  /** The gateway's address and the login allowance: as fetched when the client started, or fetched again if `fresh`. */
  gatewayInfo(fresh: boolean): Promise<APIGatewayBotInfo>;
  /** Hands a gateway event to the client. */
  dispatch(event: GatewayDispatchPayload): void;
}

interface ClientOptions {
  rest: Partial<RESTOptions>;
  token: string;
  application: APIApplication;
  signal: AbortSignal;
  onInteraction(interaction: Interaction): void;
  /** Runs the gateway's sockets, and rejects when it stops. */
  connect(link: ClientLink): Promise<never>;
}

/**
 * Runs a discord.js client until `connect` rejects, which also destroys the client. `connect` is given to it as its
 * sharding strategy, because the default strategy cannot resume a stored session or ration logins.
 */
export async function runClient(options: ClientOptions): Promise<void> {
  let connecting = false;
  const connect = (manager: WebSocketManager): Promise<never> => {
    connecting = true;
    markReady(manager, options.application);
    return options.connect(linkTo(manager));
  };
  const client = new Client({
    intents: [],
    shards: [0],
    makeCache: Options.cacheWithLimits({ UserManager: 0, EntitlementManager: 0 }),
    rest: abortingGatewayLookup(options.rest, options.signal),
    ws: { buildStrategy: (manager) => new DelegatingStrategy(manager, () => connect(manager)) },
  });
  client.on(Events.InteractionCreate, options.onInteraction);
  // Before it connects, the client can fail only in its call to the API.
  await client.login(options.token).catch((error) => (connecting ? Promise.reject(error) : fail(error)));
}

/** Starts no shard of its own, and leaves connecting to the function that it is given. */
class DelegatingStrategy extends SimpleShardingStrategy {
  override readonly connect: () => Promise<never>;

  constructor(manager: WebSocketManager, connect: () => Promise<never>) {
    super(manager);
    this.connect = connect;
  }

  override async spawn(): Promise<void> {}
}

function linkTo(manager: WebSocketManager): ClientLink {
  return {
    gatewayInfo: (fresh) => manager.fetchGatewayInformation(fresh).catch(fail),
    dispatch(data) {
      // Given no other events, the client has no server, channel, member or message to cache.
      if (data.t !== GatewayDispatchEvents.InteractionCreate) return;
      manager.emit(WebSocketShardEvents.Dispatch, { data, shardId: 0 });
    },
  };
}

/**
 * The client holds back every interaction until it has seen READY, which Discord does not send when a stored session
 * is resumed. So it always gets this one, with no servers in it.
 */
function markReady(manager: WebSocketManager, application: APIApplication): void {
  const { id, flags, bot = { id } } = application;
  const d = { application: { id, flags }, user: bot, guilds: [] } as unknown as GatewayReadyDispatchData;
  const data = { op: GatewayOpcodes.Dispatch, t: GatewayDispatchEvents.Ready, s: 0, d } as const;
  manager.emit(WebSocketShardEvents.Ready, { data: d, shardId: 0 });
  manager.emit(WebSocketShardEvents.Dispatch, { data, shardId: 0 });
}

/** Stopping must not wait for the gateway's address. Responses to interactions are left to finish. */
function abortingGatewayLookup(rest: Partial<RESTOptions>, stopped: AbortSignal): Partial<RESTOptions> {
  const { makeRequest = DefaultRestOptions.makeRequest } = rest;
  return {
    ...rest,
    makeRequest: (url, init) =>
      makeRequest(url, url.endsWith(Routes.gatewayBot()) ? { ...init, signal: stopped } : init),
  };
}
