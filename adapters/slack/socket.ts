import { SocketModeClient } from "@slack/socket-mode";
import { ChannelError, type Log, type Network, type Session, z } from "../../src/channel/index.ts";
import { clientOptions, silentLogger, TIMEOUT_MS } from "./api.ts";
import type { SlackConfig } from "./config.ts";
import { toChannelError } from "./errors.ts";
import type { AckAfterStoreReceiver } from "./receiver.ts";
import { watchTunnels } from "./tunnel.ts";

type Frame = Parameters<SocketModeClient["onWebSocketMessage"]>;

const controlFrame = z.object({
  type: z.enum(["hello", "disconnect"]),
  reason: z.string().optional(),
  num_connections: z.number().optional(),
});

/**
 * The client that Bolt uses for Socket Mode, with three more events: `hello`, `disabled` and `refresh`.
 *
 * Bolt's `SocketModeReceiver` cannot take a subclass, and neither of its settings is safe. With automatic reconnection,
 * a failure to reconnect is an unhandled rejection. Without it, the client closes the socket as soon as Slack asks for
 * a new one, and presses are lost until that opens. So reconnection is off here, and the request becomes `refresh`.
 */
class Socket extends SocketModeClient {
  protected override async onWebSocketMessage(...[data, isBinary, socket]: Frame): Promise<void> {
    const control = socket === this.websocket ? parseControl(data) : undefined;
    if (control?.type === "hello") this.emit("hello", control.num_connections ?? 1);
    if (control?.reason === "link_disabled") this.emit("disabled");
    if (control?.reason === "warning" || control?.reason === "refresh_requested") this.emit("refresh");
    else await super.onWebSocketMessage(data, isBinary, socket);
  }
}

function parseControl(data: Frame[0]): z.infer<typeof controlFrame> | undefined {
  try {
    return controlFrame.safeParse(JSON.parse(String(data))).data;
  } catch {
    return undefined;
  }
}

/** Holds a Socket Mode connection until the session ends, and rejects if it is lost first. */
export async function listenOnSocket(
  config: SlackConfig & { appToken: string },
  network: Network,
  receiver: AckAfterStoreReceiver,
  log: Log,
  { signal, ready }: Session,
): Promise<void> {
  if (signal.aborted) return;
  const ended = Promise.withResolvers<void>();
  const tunnels = network.dispatcher && watchTunnels(network.dispatcher, ended.reject);
  const client = new Socket({
    appToken: config.appToken,
    autoReconnectEnabled: false,
    logger: silentLogger,
    clientOptions: clientOptions(config, network, signal),
    dispatcher: tunnels?.dispatcher,
  });
  const stop = (): void => ended.resolve();
  const acknowledgements = new Set<Promise<void>>();
  let helloTimeout: NodeJS.Timeout | undefined;

  // On a refresh the SDK keeps the old socket open beside the new one, so no press is lost in between.
  const connect = (): void => {
    clearTimeout(helloTimeout);
    helloTimeout = setTimeout(
      ended.reject,
      TIMEOUT_MS,
      ChannelError.transient("Slack did not open the socket in time"),
    );
    client.start().catch((error) => ended.reject(toChannelError(error, "appToken")));
  };

  client.on("refresh", connect);
  client.on("connected", () => clearTimeout(helloTimeout));
  client.once("connected", () => ready());
  client.once("hello", (sockets: number) => {
    if (sockets === 1) return;
    log.warn(`the app has ${sockets} sockets open, and Slack sends each answer to only one: do not share the app`);
  });
  client.on("disabled", () => {
    const mend = `turn it on at the app's Socket Mode page, or set mode to "http"`;
    ended.reject(ChannelError.permanent("socket-mode-off", "Socket Mode is turned off for the app", mend));
  });
  client.on("disconnected", () => ended.reject(ChannelError.transient("the socket to Slack closed")));
  client.on("slack_event", ({ body, ack }: { body: unknown; ack(): Promise<void> }) => {
    const acknowledgement = receiver
      .receive(body)
      .then((handled) => (handled ? ack() : undefined))
      .catch(() => log.debug("the socket closed before an acknowledgement"))
      .finally(() => acknowledgements.delete(acknowledgement));
    acknowledgements.add(acknowledgement);
  });

  signal.addEventListener("abort", stop);
  connect();
  try {
    await ended.promise;
  } finally {
    signal.removeEventListener("abort", stop);
    client.removeAllListeners("slack_event").removeAllListeners("refresh");
    clearTimeout(helloTimeout);
    await Promise.all(acknowledgements);
    await client.disconnect();
    tunnels?.destroyAll();
  }
}
