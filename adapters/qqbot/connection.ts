import { ChannelError, type Connection, type Host, type Network, z } from "../../src/channel/index.ts";
import { conversationAt, messagesPath } from "./address.ts";
import { Anchors } from "./anchors.ts";
import { Api } from "./api.ts";
import type { QqConfig } from "./config.ts";
import { toChannelError } from "./errors.ts";
import { type Dispatch, readEvent } from "./events.ts";
import { listen } from "./gateway.ts";
import { Poster } from "./poster.ts";

/** What QQ shows to someone who has pressed a button. */
const ACK = { done: 0, failed: 1, forbidden: 4 };

const bot = z.object({ username: z.string() });
const rethrow = (error: unknown): Promise<never> => Promise.reject(toChannelError(error));

export function connect(config: QqConfig, network: Network, host: Host): Connection {
  const api = new Api(config, network);
  const anchors = new Anchors();
  const poster = new Poster(api, anchors);

  /** The button spins until this arrives. The next event does not wait for it. */
  function acknowledge(pressId: string | undefined, code: number): void {
    if (pressId === undefined) return;
    api
      .call(z.unknown(), "PUT", `/interactions/${encodeURIComponent(pressId)}`, { code })
      .catch((error) => host.log.debug(`a press was not acknowledged: ${toChannelError(error).message}`));
  }

  async function handle(dispatch: Dispatch): Promise<void> {
    const incoming = readEvent(dispatch);
    if (!incoming) return;
    const { event, anchor, pressId } = incoming;
    if (anchor && event.sender.human) anchors.add(event.conversation, anchor);
    try {
      await host.receive(event);
    } catch (error) {
      acknowledge(pressId, ACK.failed);
      throw error;
    }
    acknowledge(pressId, host.knows(event.sender.id) ? ACK.done : ACK.forbidden);
  }

  return {
    listen: (session) =>
      listen({ api, network, state: host.state, cursorKey: `session ${config.appId}`, handle }, session),
    resolve: async (address) => conversationAt(address),
    async post(conversation, message, { replyTo }) {
      return { conversation, id: await poster.post(conversation, message, replyTo).catch(rethrow) };
    },
    async update() {
      throw ChannelError.permanent("no-edits", "QQ cannot edit a message", "post a new one");
    },
    async remove({ conversation, id }) {
      await api.call(z.unknown(), "DELETE", `${messagesPath(conversation)}/${encodeURIComponent(id)}`).catch(rethrow);
    },
    identify: async () => (await api.call(bot, "GET", "/users/@me").catch(rethrow)).username,
  };
}
