import type { Duplex } from "node:stream";
import type { Dispatcher } from "undici";
import { ChannelError } from "../../src/channel/index.ts";

/**
 * Tracks the WebSockets that the SDK opens through a proxy, for two reasons. A WebSocket error does not say that the
 * proxy was the cause. And when it is given a dispatcher, the SDK cannot close a socket whose peer has stopped replying.
 */
export function watchTunnels(
  proxy: Dispatcher,
  onFailure: (error: ChannelError) => void,
): { dispatcher: Dispatcher; destroyAll(): void } {
  const sockets = new Set<Duplex>();
  const dispatcher = proxy.compose(
    (dispatch) => (options, handler) =>
      dispatch(options, {
        onRequestStart: (...all) => handler.onRequestStart?.(...all),
        onResponseStart: (...all) => handler.onResponseStart?.(...all),
        onResponseData: (...all) => handler.onResponseData?.(...all),
        onResponseEnd: (...all) => handler.onResponseEnd?.(...all),
        onRequestUpgrade(controller, status, headers, socket) {
          sockets.add(socket.once("close", () => sockets.delete(socket)));
          handler.onRequestUpgrade?.(controller, status, headers, socket);
        },
        onResponseError(controller, error) {
          if (error instanceof ChannelError) onFailure(error);
          handler.onResponseError?.(controller, error);
        },
      }),
  );
  return {
    dispatcher,
    destroyAll() {
      for (const socket of sockets) socket.destroy();
    },
  };
}
