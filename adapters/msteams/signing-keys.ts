import { type CryptoKey, createLocalJWKSet, errors, type JWSHeaderParameters } from "jose";
import { ChannelError, callSignal, type Host, type Network, waitAtMost, z } from "../../src/channel/index.ts";
import { CHANNEL_ID } from "./activity.ts";

const DAY_MS = 24 * 3_600_000;
/** Microsoft asks for the keys to be downloaded again at least daily. */
const REFRESH_AFTER_MS = DAY_MS;
/** While downloads fail, the last good keys are used up to this age. A key that was withdrawn then stops working. */
const MAX_AGE_MS = 5 * DAY_MS;
/** The least time between downloads. Anyone can send a token that would cause one. */
const COOLDOWN_MS = 5 * 60_000;
/** Shorter, because no activity is accepted until a download succeeds. */
const COOLDOWN_WITHOUT_KEYS_MS = 10_000;
/** Short enough to answer an invoke in time. A slower download continues, and serves the next activity. */
const DOWNLOAD_WAIT_MS = 3_000;
/** Shorter, so that a press that is checked with the old keys still has time to be stored. */
const REFRESH_WAIT_MS = 1_500;

const metadata = z.object({ jwks_uri: z.string() });
const keySet = z.object({
  keys: z.array(z.looseObject({ kid: z.string(), endorsements: z.array(z.string()).nullish() })),
});

type KeySet = ReturnType<typeof createLocalJWKSet>;

/** The Bot Framework's signing keys that are endorsed for Teams. */
export class SigningKeys {
  readonly #metadataUrl: string;
  readonly #network: Network;
  readonly #log: Host["log"];
  #lastGood?: { keys: KeySet; downloadedAt: number };
  /** The latest download, which may still be running. It resolves with its error, if it has one. */
  #latest?: { startedAt: number; failure: Promise<ChannelError | undefined> };

  constructor(metadataUrl: string, network: Network, log: Host["log"]) {
    this.#metadataUrl = metadataUrl;
    this.#network = network;
    this.#log = log;
  }

  /** The key that a token's header names. Rejects with a `ChannelError` if a download was needed and failed. */
  async find(header: JWSHeaderParameters): Promise<CryptoKey> {
    const started = performance.now();
    const refreshIsDue = this.#keysYoungerThan(MAX_AGE_MS) && !this.#keysYoungerThan(REFRESH_AFTER_MS);
    if (refreshIsDue) await this.#refresh(COOLDOWN_MS, REFRESH_WAIT_MS);

    const keys = this.#keysYoungerThan(MAX_AGE_MS);
    try {
      if (keys) return await keys(header);
    } catch (error) {
      if (!(error instanceof errors.JWKSNoMatchingKey)) throw error;
    }
    const waitMs = DOWNLOAD_WAIT_MS - (performance.now() - started);
    return (await this.#require(keys ? COOLDOWN_MS : COOLDOWN_WITHOUT_KEYS_MS, waitMs))(header);
  }

  /** Downloads the keys now. Rejects if that fails, or takes longer than a press can wait. */
  async load(): Promise<void> {
    await this.#require(0, DOWNLOAD_WAIT_MS);
  }

  #keysYoungerThan(ms: number): KeySet | undefined {
    return this.#lastGood && Date.now() - this.#lastGood.downloadedAt < ms ? this.#lastGood.keys : undefined;
  }

  async #require(cooldownMs: number, waitMs: number): Promise<KeySet> {
    const failure = await this.#refresh(cooldownMs, waitMs);
    const keys = this.#keysYoungerThan(MAX_AGE_MS);
    if (failure || !keys) throw failure ?? this.#unavailable();
    return keys;
  }

  /** Starts a download, or shares the result of one that started within the cooldown. */
  #refresh(cooldownMs: number, waitMs: number): Promise<ChannelError | undefined> {
    if (!this.#latest || Math.abs(Date.now() - this.#latest.startedAt) >= cooldownMs) {
      this.#latest = { startedAt: Date.now(), failure: this.#download() };
    }
    return waitAtMost(waitMs, this.#latest.failure, this.#unavailable());
  }

  async #download(): Promise<ChannelError | undefined> {
    const signal = callSignal();
    const get = async (url: string): Promise<unknown> => (await this.#network.fetch(url, { signal })).json();
    try {
      const { keys } = keySet.parse(await get(metadata.parse(await get(this.#metadataUrl)).jwks_uri));
      const endorsed = keys.filter((key) => key.endorsements?.includes(CHANNEL_ID));
      this.#lastGood = { keys: createLocalJWKSet({ keys: endorsed }), downloadedAt: Date.now() };
      return undefined;
    } catch (error) {
      const failure = error instanceof ChannelError ? error : this.#unavailable();
      if (this.#keysYoungerThan(MAX_AGE_MS)) this.#log.warn(`${failure.message}; using the last good signing keys`);
      return failure;
    }
  }

  #unavailable(): ChannelError {
    return ChannelError.transient(`cannot load Teams' signing keys from ${this.#metadataUrl}`);
  }
}
