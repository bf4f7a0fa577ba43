import {
  DefaultWebSocketManagerOptions,
  type SessionInfo,
  WebSocketShard,
  type WebSocketShardDestroyOptions,
  WebSocketShardDestroyRecovery,
  WebSocketShardEvents,
} from "@discordjs/ws";
import { type APIGatewayBotInfo, type APIInteraction, GatewayDispatchEvents } from "discord-api-types/v10";

export interface SocketOptions {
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
export async function runSocket({ token, gateway, cursor, signal, ...on }: SocketOptions): Promise<SocketEnd> {
  signal.throwIfAborted();
  const shard = new SingleUseShard(
    {
      // Interactions arrive without any intent.
      options: { ...DefaultWebSocketManagerOptions, token, intents: 0, gatewayInformation: gateway, shardCount: 1 },
      retrieveSessionInfo: () => cursor.session,
      updateSessionInfo(_shardId, session) {
        if (session) cursor.session = session;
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
