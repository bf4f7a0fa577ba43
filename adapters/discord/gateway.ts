import { setTimeout as sleep } from "node:timers/promises";
import {
  type APIApplication,
  type APIGatewayBotInfo,
  GatewayDispatchEvents,
  type GatewayDispatchPayload,
  type RESTOptions,
  type SessionInfo,
} from "discord.js";
import { ChannelError, type Host, type Network, type Session } from "../../src/channel/index.ts";
import { type ClientLink, runClient } from "./client.ts";
import { finalClose } from "./errors.ts";
import type { Interactions } from "./interactions.ts";
import { INTENTS, replyEvent } from "./replies.ts";
import { runSocket } from "./socket.ts";

const SOCKET_GAP_MS = 1000;
const LOGIN_GAP_MS = 5000;
const SPARE_LOGINS = 10;

/**
 * Discord resets the token of a bot that uses up its logins for the day. Once half are gone, the rest are spread
 * over what is left of the day. The count is Discord's own, so this holds across restarts and replicas.
 */
export function loginDelayMs({ total, remaining, reset_after }: APIGatewayBotInfo["session_start_limit"]): number {
  if (remaining > total / 2) return 0;
  return Math.ceil(reset_after / Math.max(1, remaining - SPARE_LOGINS));
}

interface GatewayOptions {
  rest: Partial<RESTOptions>;
  token: string;
  network: Network;
  host: Host;
  interactions: Interactions;
}

/** Keeps one account on the gateway. It resumes wherever it can, which costs no login and replays what was missed. */
export class Gateway {
  readonly #options: GatewayOptions;
  readonly #cursor: { session: SessionInfo | null } = { session: null };
  readonly #inFlight = new Set<string>();
  #stateKey = "";
  #lastLoginAt = 0;

  constructor(options: GatewayOptions) {
    this.#options = options;
  }

  /** Rejects when it cannot reconnect, and on abort. */
  run(application: APIApplication, session: Session): Promise<void> {
    const { rest, token, interactions } = this.#options;
    return runClient({
      rest,
      token,
      application,
      signal: session.signal,
      onInteraction: (interaction) => void this.#handle(interaction.id, () => interactions.handle(interaction)),
      connect: (client) => this.#stayConnected(client, application, session),
    });
  }

  /** Replaces a dropped socket at once, since a press expires in 3 s. */
  async #stayConnected(client: ClientLink, application: APIApplication, session: Session): Promise<never> {
    const { signal } = session;
    let gateway = await client.gatewayInfo(false);
    // A stored session names where the token is sent, so it must not outlive a change of bot or `apiRoot`.
    // It also keeps the intents of its login.
    this.#stateKey = `session:${application.id}:${INTENTS}:${gateway.url}`;
    this.#cursor.session = JSON.parse((await this.#options.host.state.get(this.#stateKey)) ?? "null");

    for (let first = true; ; first = false) {
      const resuming = this.#cursor.session !== null;
      if (!resuming) {
        if (!first) gateway = await client.gatewayInfo(true);
        await this.#awaitLogin(gateway, session);
      }
      const openedAt = Date.now();
      const { stage, resumable, closeCode, proxyFailure } = await runSocket({
        network: this.#options.network,
        token: this.#options.token,
        gateway,
        cursor: this.#cursor,
        signal,
        onReady: () => {
          session.ready();
          void this.#checkpoint();
        },
        onEvent: (event) => this.#dispatch(client, event, application.bot?.id ?? application.id),
      });
      signal.throwIfAborted();

      // A socket that never connected may mean that our own network is down, so the session is kept. On the first
      // attempt the API has just answered, so the network works and the session's server must be gone.
      const sessionLost = stage === "connecting" ? first : !resumable;
      if (sessionLost) {
        this.#cursor.session = null;
        void this.#checkpoint();
      }
      const final = finalClose(closeCode);
      if (final) throw final;
      const lost =
        proxyFailure ??
        ChannelError.transient(`the connection to Discord's gateway ended (close code ${closeCode ?? "none"})`);
      if (stage === "ready") session.interrupted(lost);
      else if (!(resuming && sessionLost)) throw lost;
      await sleep(Math.max(0, openedAt + SOCKET_GAP_MS - Date.now()), undefined, { signal });
    }
  }

  #dispatch(client: ClientLink, event: GatewayDispatchPayload, botId: string): void {
    try {
      client.dispatch(event);
      const reply = event.t === GatewayDispatchEvents.MessageCreate && replyEvent(event.d, botId);
      if (reply) void this.#handle(reply.id, () => this.#options.interactions.handleReply(reply));
    } catch (error) {
      this.#options.host.log.warn(`An event could not be read: ${(error as Error).message}`);
    }
  }

  async #awaitLogin({ session_start_limit: limit }: APIGatewayBotInfo, session: Session): Promise<void> {
    const delayMs = loginDelayMs(limit);
    if (delayMs > 0) {
      const cause = `${limit.remaining} of today's ${limit.total} Discord logins are left`;
      session.interrupted(ChannelError.transient(`${cause}, so the next waits ${Math.ceil(delayMs / 1000)} s`));
    }
    const waitMs = Math.max(delayMs, this.#lastLoginAt + LOGIN_GAP_MS - Date.now());
    await sleep(waitMs, undefined, { signal: session.signal });
    this.#lastLoginAt = Date.now();
  }

  async #handle(id: string, work: () => Promise<void>): Promise<void> {
    // An interaction can be acknowledged only once, so a duplicate must not race the original.
    if (this.#inFlight.has(id)) return;
    this.#inFlight.add(id);
    await work();
    this.#inFlight.delete(id);
    await this.#checkpoint();
  }

  /** Stores the session's position, unless an answer is still being stored: a restart must get that one replayed. */
  async #checkpoint(): Promise<void> {
    if (this.#inFlight.size > 0) return;
    try {
      await this.#options.host.state.set(this.#stateKey, JSON.stringify(this.#cursor.session));
    } catch {
      this.#options.host.log.debug("The gateway session could not be stored; a restart may need a new login");
    }
  }
}
