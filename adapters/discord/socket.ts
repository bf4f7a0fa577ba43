// discord.js runs on this package, but exports classes of its own under the shard's names.
import {
  DefaultWebSocketManagerOptions,
  type SessionInfo,
  WebSocketShard,
  type WebSocketShardDestroyOptions,
  WebSocketShardDestroyRecovery,
  WebSocketShardEvents,
} from "@discordjs/ws";
import type { APIGatewayBotInfo, GatewayDispatchPayload } from "discord.js";
import { Agent } from "undici";
import type { ChannelError, Network } from "../../src/channel/index.ts";
import { openRelay, type Relay } from "./relay.ts";
import { INTENTS } from "./replies.ts";

export interface SocketOptions {
  network: Network;
  token: string;
  gateway: APIGatewayBotInfo;
  /** The session is resumed if it is set; otherwise the socket logs in and sets it. */
  cursor: { session: SessionInfo | null };
  signal: AbortSignal;
  onReady(): void;
  onEvent(event: GatewayDispatchPayload): void;
}

export interface SocketEnd {
  /** How far the socket got: nothing received, Discord's Hello received, or a working session. */
  stage: "connecting" | "greeted" | "ready";
  resumable: boolean;
  closeCode: number | undefined;
  proxyFailure?: ChannelError;
}

/**
 * The SDK's shard calls its own `destroy` whenever a socket ends. It then reconnects every half second for ever,
 * cannot be stopped in between, and does not count logins. This subclass reports the end and does not reconnect.
 */
class SingleUseShard extends WebSocketShard {
  readonly ended = Promise.withResolvers<WebSocketShardDestroyOptions>();

  override async destroy(options: WebSocketShardDestroyOptions = {}): Promise<void> {
    this.ended.resolve(options);
  }

  /** Stops the heartbeat and other timers. Call it once the socket has closed. */
  dispose(): Promise<void> {
    return super.destroy();
  }
}

/** Runs one gateway socket until it ends or the signal aborts. */
export async function runSocket(options: SocketOptions): Promise<SocketEnd> {
  const { network, gateway, cursor } = options;
  const dispatcher = network.dispatcher ?? new Agent();
  const relay = await openRelay(cursor.session?.resumeURL ?? gateway.url, dispatcher);
  try {
    return await runShard(options, relay);
  } finally {
    relay.close();
    if (!network.dispatcher) await dispatcher.destroy();
  }
}

/** Connects through the relay, whether it logs in or resumes. */
async function runShard({ token, gateway, cursor, signal, ...on }: SocketOptions, relay: Relay): Promise<SocketEnd> {
  const { url } = relay;
  signal.throwIfAborted();
  const shard = new SingleUseShard(
    {
      options: {
        ...DefaultWebSocketManagerOptions,
        token,
        intents: INTENTS,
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
  const closed = Promise.withResolvers<void>();
  const stop = (): void => void shard.destroy();
  shard
    .on(WebSocketShardEvents.Hello, () => {
      stage = "greeted";
    })
    .on(WebSocketShardEvents.Ready, ready)
    .on(WebSocketShardEvents.Resumed, ready)
    .on(WebSocketShardEvents.Dispatch, ({ data }) => on.onEvent(data))
    .on(WebSocketShardEvents.Closed, () => closed.resolve())
    // Each error is followed by a close, whose code says more.
    .on(WebSocketShardEvents.Error, () => {});
  signal.addEventListener("abort", stop);
  shard.connect().catch(() => {});

  const { code, recover } = await shard.ended.promise;
  const resumable = recover === WebSocketShardDestroyRecovery.Resume;
  const end = { stage, resumable, closeCode: code, proxyFailure: relay.failure };
  signal.removeEventListener("abort", stop);
  // Without a close frame the session stays resumable, and a dead peer or a half-open socket delays nothing.
  relay.close();
  await closed.promise;
  await shard.dispose();
  return end;
}
