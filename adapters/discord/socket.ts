import {
  DefaultWebSocketManagerOptions,
  type SessionInfo,
  WebSocketShard,
  type WebSocketShardDestroyOptions,
  WebSocketShardDestroyRecovery,
  WebSocketShardEvents,
} from "@discordjs/ws";
import { type APIGatewayBotInfo, type APIInteraction, GatewayDispatchEvents } from "discord-api-types/v10";
import type { ChannelError, Network } from "../../src/channel/index.ts";
import { openRelay } from "./relay.ts";

export interface SocketOptions {
  network: Network;
  token: string;
  gateway: APIGatewayBotInfo;
  /** Resumed if it is set; otherwise the socket logs in and sets it. */
  cursor: { session: SessionInfo | null };
  signal: AbortSignal;
  onReady(): void;
  onInteraction(interaction: APIInteraction): void;
}

export interface SocketEnd {
  /** How far it came: no word from Discord, a greeting, or a working session. */
  stage: "connecting" | "greeted" | "ready";
  resumable: boolean;
  closeCode: number | undefined;
  proxyFailure?: ChannelError;
}

interface RawSocket {
  on(event: "error", listener: () => void): void;
  terminate(): void;
}

/**
 * The SDK's shard calls its own `destroy` whenever a socket ends. It then reconnects every half second for ever,
 * cannot be stopped in between, and does not count logins. This one only says that it has ended.
 */
class SingleUseShard extends WebSocketShard {
  readonly ended = Promise.withResolvers<WebSocketShardDestroyOptions>();

  override async destroy(options: WebSocketShardDestroyOptions = {}): Promise<void> {
    this.ended.resolve(options);
  }

  /** With no close frame: the session stays resumable, and a dead peer or a half-open socket delays nothing. */
  async hangUp(): Promise<void> {
    const socket: RawSocket | null = Reflect.get(this, "connection");
    socket?.on("error", () => {});
    socket?.terminate();
    await super.destroy();
  }
}

/** Runs one gateway socket until it ends or the signal aborts. */
export async function runSocket(options: SocketOptions): Promise<SocketEnd> {
  const { network, gateway, cursor } = options;
  const target = cursor.session?.resumeURL ?? gateway.url;
  if (!network.dispatcher) return runShard(options, target);
  const relay = await openRelay(target, network.dispatcher);
  try {
    return { ...(await runShard(options, relay.url)), proxyFailure: relay.failure };
  } finally {
    relay.close();
  }
}

/** Connects to `url`, whether it logs in or resumes. */
async function runShard({ token, gateway, cursor, signal, ...on }: SocketOptions, url: string): Promise<SocketEnd> {
  signal.throwIfAborted();
  const shard = new SingleUseShard(
    {
      // Interactions arrive without any intent.
      options: {
        ...DefaultWebSocketManagerOptions,
        token,
        intents: 0,
        gatewayInformation: { ...gateway, url },
        shardCount: 1,
      },
      retrieveSessionInfo: () => cursor.session && { ...cursor.session, resumeURL: url },
      updateSessionInfo(_shardId, session) {
        if (!session) return;
        // The cursor keeps the address that Discord named, never a relay's.
        const known = cursor.session?.sessionId === session.sessionId ? cursor.session : session;
        cursor.session = { ...session, resumeURL: known.resumeURL };
      },
      waitForIdentify: async () => {},
    },
    0,
  );
  let stage: SocketEnd["stage"] = "connecting";
  const ready = (): void => {
    stage = "ready";
    on.onReady();
  };
  const stop = (): void => void shard.destroy();
  shard
    .on(WebSocketShardEvents.Hello, () => {
      stage = "greeted";
    })
    .on(WebSocketShardEvents.Ready, ready)
    .on(WebSocketShardEvents.Resumed, ready)
    .on(WebSocketShardEvents.Dispatch, ({ data }) => {
      if (data.t === GatewayDispatchEvents.InteractionCreate) on.onInteraction(data.d);
    })
    // Each error is followed by a close, whose code says more.
    .on(WebSocketShardEvents.Error, () => {});
  signal.addEventListener("abort", stop);
  shard.connect().catch(() => {});

  const { code, recover } = await shard.ended.promise;
  signal.removeEventListener("abort", stop);
  await shard.hangUp();
  return { stage, resumable: recover === WebSocketShardDestroyRecovery.Resume, closeCode: code };
}
