import { setTimeout as sleep } from "node:timers/promises";
import type { SessionInfo } from "@discordjs/ws";
import { type APIGatewayBotInfo, type APIInteraction, Routes } from "discord-api-types/v10";
import { ChannelError, type Host, type Network, type Session } from "../../src/channel/index.ts";
import type { Api } from "./api.ts";
import { fail, finalClose } from "./errors.ts";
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

/** Keeps one account on the gateway. It resumes wherever it can, which costs no login and replays what was missed. */
export class Gateway {
  readonly #api: Api;
  readonly #network: Network;
  readonly #token: string;
  readonly #host: Host;
  readonly #handle: (interaction: APIInteraction) => Promise<void>;
  readonly #cursor: { session: SessionInfo | null } = { session: null };
  readonly #inFlight = new Set<string>();
  #stateKey = "";
  #lastLoginAt = 0;

  constructor(
    api: Api,
    network: Network,
    token: string,
    host: Host,
    handle: (interaction: APIInteraction) => Promise<void>,
  ) {
    this.#api = api;
    this.#network = network;
    this.#token = token;
    this.#host = host;
    this.#handle = handle;
  }

  /** Mends a dropped socket at once, since a press expires in 3 s. Rejects when that fails, and on abort. */
  async run(applicationId: string, session: Session): Promise<never> {
    const { signal } = session;
    let gateway = await this.#locate(signal);
    // A stored session names where the token is sent, so it must not outlive a change of bot or `apiRoot`.
    this.#stateKey = `session:${applicationId}:${gateway.url}`;
    this.#cursor.session = JSON.parse((await this.#host.state.get(this.#stateKey)) ?? "null");

    for (let first = true; ; first = false) {
      const resuming = this.#cursor.session !== null;
      if (!resuming) {
        if (!first) gateway = await this.#locate(signal);
        await this.#awaitLogin(gateway, session);
      }
      const openedAt = Date.now();
      const { stage, resumable, closeCode, proxyFailure } = await runSocket({
        network: this.#network,
        token: this.#token,
        gateway,
        cursor: this.#cursor,
        signal,
        onReady: () => {
          session.ready();
          void this.#checkpoint();
        },
        onInteraction: (interaction) => void this.#take(interaction),
      });
      signal.throwIfAborted();

      // Silence may be our own network, unless the API has only just answered: then the session's server is gone.
      const spent = stage === "connecting" ? first : !resumable;
      if (spent) {
        this.#cursor.session = null;
        void this.#checkpoint();
      }
      const final = finalClose(closeCode);
      if (final) throw final;
      const lost =
        proxyFailure ??
        ChannelError.transient(`the link to Discord's gateway ended (close code ${closeCode ?? "none"})`);
      if (stage === "ready") session.interrupted(lost);
      else if (!(resuming && spent)) throw lost;
      await sleep(Math.max(0, openedAt + SOCKET_GAP_MS - Date.now()), undefined, { signal });
    }
  }

  #locate(signal: AbortSignal): Promise<APIGatewayBotInfo> {
    return this.#api.call<APIGatewayBotInfo>("get", Routes.gatewayBot(), { signal }).catch(fail);
  }

  async #awaitLogin({ session_start_limit: limit }: APIGatewayBotInfo, session: Session): Promise<void> {
    const rationMs = loginDelayMs(limit);
    if (rationMs > 0) {
      const cause = `${limit.remaining} of today's ${limit.total} Discord logins are left`;
      session.interrupted(ChannelError.transient(`${cause}, so the next waits ${Math.ceil(rationMs / 1000)} s`));
    }
    const waitMs = Math.max(rationMs, this.#lastLoginAt + LOGIN_GAP_MS - Date.now());
    await sleep(waitMs, undefined, { signal: session.signal });
    this.#lastLoginAt = Date.now();
  }

  async #take(interaction: APIInteraction): Promise<void> {
    // A repeat must not race the original for the one acknowledgement.
    if (this.#inFlight.has(interaction.id)) return;
    this.#inFlight.add(interaction.id);
    await this.#handle(interaction);
    this.#inFlight.delete(interaction.id);
    await this.#checkpoint();
  }

  /** Never past an answer that is not stored yet, so that the next process has it replayed. */
  async #checkpoint(): Promise<void> {
    if (this.#inFlight.size > 0) return;
    try {
      await this.#host.state.set(this.#stateKey, JSON.stringify(this.#cursor.session));
    } catch {
      this.#host.log.debug("The gateway session could not be stored; a restart may need a new login");
    }
  }
}
