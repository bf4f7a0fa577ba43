import {
  CollectStrategy,
  DecryptionErrorCode,
  DecryptionSettings,
  DeviceLists,
  EncryptionSettings,
  MegolmDecryptionError,
  type OlmMachine,
  type OutgoingRequest,
  RequestType,
  RoomId,
  type SignatureUploadRequest,
  ToDeviceRequest,
  TrustRequirement,
  UserId,
} from "@matrix-org/matrix-sdk-crypto-wasm";
import { ChannelError, type Log } from "../../../src/channel/index.ts";
import { type Api, type Identity, path } from "../api.ts";
import type { Content } from "../content.ts";
import { absent, isPermanent } from "../errors.ts";
import { KeyedQueue } from "../keyed-queue.ts";
import { parseEvents, type RoomEvent } from "../room-event.ts";
import type { EncryptionState, Members } from "../rooms.ts";
import type { Batch } from "../sync.ts";
import { KeyStore } from "./key-store.ts";
import { openMachine } from "./machine.ts";
import { type CrossSigning, deviceInUse, deviceOf, published } from "./ownership.ts";
import { findSigningKey, type KeySources, unsignedDevice } from "./signing-key.ts";

const ROUTES: Partial<Record<RequestType, string>> = {
  [RequestType.KeysUpload]: "/v3/keys/upload",
  [RequestType.KeysQuery]: "/v3/keys/query",
  [RequestType.KeysClaim]: "/v3/keys/claim",
  [RequestType.SignatureUpload]: "/v3/keys/signatures/upload",
};

const PRUNE_EVERY_MS = 3600_000;

/** The library takes ownership of each id that it is given, so every call needs new ones. */
const userIds = (ids: Iterable<string> = []): UserId[] => [...ids].map((id) => new UserId(id));

/**
 * The bot's encryption device. Its keys reach the store before anything made with them leaves the process,
 * so that a restart never reuses a ratchet step or forgets a key that others hold.
 */
export class Device {
  readonly #api: Api;
  readonly #machine: OlmMachine;
  readonly #keys: KeyStore;
  readonly #log: Log;
  readonly #signal: AbortSignal;
  readonly #queue = new KeyedQueue();
  #pruneAt = 0;

  private constructor(api: Api, machine: OlmMachine, keys: KeyStore, log: Log, signal: AbortSignal) {
    this.#api = api;
    this.#machine = machine;
    this.#keys = keys;
    this.#log = log;
    this.#signal = signal;
  }

  /** Once the signal aborts, the device neither saves nor sends: another replica may have taken over. */
  static async open(identity: Identity, sources: Required<KeySources>, log: Log): Promise<Device> {
    const { api, state, signal } = sources;
    const { userId, deviceId, stateKey } = deviceOf(identity);
    const known = await published(api, identity, signal);
    const keys = new KeyStore(state, stateKey);
    await keys.load();
    const machine = await openMachine(userId, deviceId, keys);
    const device = new Device(api, machine, keys, log, signal);
    try {
      const fingerprint = machine.identityKeys.ed25519.toBase64();
      if (known.fingerprint && known.fingerprint !== fingerprint) throw deviceInUse(identity);
      // Devices may have come and gone while encryption was off.
      await machine.markAllTrackedUsersAsDirty();
      await device.#sendPendingRequests();
      const problem = known.signed ? undefined : await device.#crossSign(identity, known.crossSigning, sources);
      if (problem?.fault.kind === "permanent") log.warn(`${problem.message}. ${problem.fault.mend}`);
      await device.#save();
      return device;
    } catch (error) {
      await device.close();
      throw error;
    }
  }

  /** Processes the keys in a sync. They are stored by the time it resolves, so the sync token may then advance. */
  receiveSync(batch: Batch): Promise<void> {
    return this.#exclusively(async () => {
      await this.#machine.receiveSyncChanges(
        JSON.stringify(batch.to_device?.events ?? []),
        new DeviceLists(userIds(batch.device_lists?.changed), userIds(batch.device_lists?.left)),
        new Map(Object.entries(batch.device_one_time_keys_count ?? {})),
        batch.device_unused_fallback_key_types && new Set(batch.device_unused_fallback_key_types),
      );
      // A failed key upload or query must not delay answers. The library repeats it after the next sync.
      await this.#sendPendingRequests().catch((error) => {
        this.#throwIfStopped();
        this.#log.debug(`a key request is postponed until the next sync: ${error.message}`);
      });
      await this.#save();
    });
  }

  decrypt(roomId: string, event: RoomEvent): Promise<{ event: RoomEvent } | { failure: string }> {
    return this.#exclusively(async () => {
      try {
        using settings = new DecryptionSettings(TrustRequirement.Untrusted);
        using decrypted = await this.#machine.decryptRoomEvent(JSON.stringify(event), new RoomId(roomId), settings);
        const { type, content } = JSON.parse(decrypted.event);
        // The sender and the relation come from the outer event. The ciphertext must not override them.
        const relation = event.content["m.relates_to"] ?? content?.["m.relates_to"];
        const [clear] = parseEvents([{ ...event, type, content: { ...content, "m.relates_to": relation } }]);
        return clear ? { event: clear } : { failure: "Malformed" };
      } catch (error) {
        return { failure: error instanceof MegolmDecryptionError ? DecryptionErrorCode[error.code] : "Malformed" };
      }
    });
  }

  /** Shares the room's key with any reader's device that lacks it, and returns the content of an `m.room.encrypted`. */
  encrypt(roomId: string, room: EncryptionState, readers: Members, content: Content): Promise<Content> {
    return this.#exclusively(async () => {
      const machine = this.#machine;
      await machine.updateTrackedUsers(userIds(readers.keys()));
      await this.#sendPendingRequests();
      // A sync reports new devices only for those who have joined.
      const invited = [...readers.keys()].filter((id) => readers.get(id) === "invite");
      if (invited.length > 0) await this.#send(machine.queryKeysForUsers(userIds(invited)));

      const claim = await machine.getMissingSessions(userIds(readers.keys()));
      if (claim) await this.#send(claim);
      using settings = sessionSettings(room);
      const shares = await machine.shareRoomKey(new RoomId(roomId), userIds(readers.keys()), settings);
      for (const share of shares) await this.#send(share);

      const encrypted = await machine.encryptRoomEvent(new RoomId(roomId), "m.room.message", JSON.stringify(content));
      await this.#save();
      return JSON.parse(encrypted);
    });
  }

  /** Drops old room keys, at most once an hour. Call it only when no fetched message is waiting to be read. */
  async prune(): Promise<void> {
    if (Date.now() < this.#pruneAt) return;
    this.#pruneAt = Date.now() + PRUNE_EVERY_MS;
    await this.#exclusively(async () => {
      await this.#keys.prune();
      await this.#save();
    });
  }

  close(): Promise<void> {
    return this.#queue.run("machine", async () => {
      this.#machine.close();
      this.#keys.discard();
    });
  }

  /**
   * Signs this device with the account's identity, which is made if there is none and is never replaced.
   * Returns the reason if the device stays unsigned.
   */
  async #crossSign(
    identity: Identity,
    existing: CrossSigning | undefined,
    sources: KeySources,
  ): Promise<ChannelError | undefined> {
    const signingKey = existing && (await findSigningKey(identity, existing, sources));
    if (signingKey instanceof ChannelError) return signingKey;
    try {
      const signature = await (signingKey ? this.#signWith(signingKey) : this.#makeIdentity());
      await this.#post("/v3/keys/signatures/upload", signature.body);
    } catch (error) {
      // An older homeserver wants the password for a first identity.
      if (isPermanent(error)) return unsignedDevice(identity, "the homeserver refused the upload of its keys");
      throw error;
    }
    await this.#queryOwnKeys();
    // A signature that is refused still gets a 200.
    const { signed } = await published(this.#api, identity, this.#signal);
    return signed ? undefined : unsignedDevice(identity, "the homeserver refused the signature");
  }

  async #makeIdentity(): Promise<SignatureUploadRequest> {
    const { uploadSigningKeysRequest, uploadSignaturesRequest } = await this.#machine.bootstrapCrossSigning(false);
    await this.#save();
    await this.#post("/v3/keys/device_signing/upload", uploadSigningKeysRequest.body);
    return uploadSignaturesRequest;
  }

  async #signWith(signingKey: string): Promise<SignatureUploadRequest> {
    const machine = this.#machine;
    // The library accepts a private key only if it knows the public one.
    await this.#queryOwnKeys();
    await machine.importCrossSigningKeys(undefined, signingKey);
    using own = await machine.getDevice(machine.userId, machine.deviceId);
    if (!own) throw ChannelError.transient("the homeserver does not list the bot's device yet");
    return await own.verify();
  }

  #queryOwnKeys(): Promise<void> {
    return this.#send(this.#machine.queryKeysForUsers([this.#machine.userId]));
  }

  async #sendPendingRequests(): Promise<void> {
    for (const request of await this.#machine.outgoingRequests()) {
      await this.#send(request).catch((error) => {
        absent(error);
        this.#log.warn(`a key request failed: ${error.message}`);
      });
    }
  }

  async #send(request: OutgoingRequest): Promise<void> {
    const route = ROUTES[request.type];
    let response: unknown = {};
    if (request instanceof ToDeviceRequest) {
      await this.#save();
      const options = { body: JSON.parse(request.body), signal: this.#signal };
      await this.#api.call("PUT", path`/v3/sendToDevice/${request.event_type}/${request.txn_id}`, options);
    } else if (route) {
      if (request.type === RequestType.KeysUpload) await this.#save();
      response = await this.#post(route, request.body);
    } else {
      // Key backups and interactive verification, neither of which the bot starts.
      return;
    }
    if (request.id) await this.#machine.markRequestAsSent(request.id, request.type, JSON.stringify(response));
  }

  #post(route: string, body: string): Promise<unknown> {
    return this.#api.call("POST", route, { body: JSON.parse(body), signal: this.#signal });
  }

  async #save(): Promise<void> {
    this.#throwIfStopped();
    await this.#keys.save();
  }

  #exclusively<T>(job: () => Promise<T>): Promise<T> {
    return this.#queue.run("machine", () => {
      this.#throwIfStopped();
      return job();
    });
  }

  #throwIfStopped(): void {
    if (this.#signal.aborted) throw ChannelError.transient("the connection to the homeserver has ended");
  }
}

function sessionSettings({ rotation_period_ms: ms, rotation_period_msgs: count }: EncryptionState): EncryptionSettings {
  const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && Number(value) > 0;
  const settings = new EncryptionSettings();
  settings.sharingStrategy = CollectStrategy.allDevices();
  if (isCount(ms)) settings.rotationPeriod = BigInt(ms) * 1000n;
  if (isCount(count)) settings.rotationPeriodMessages = BigInt(count);
  return settings;
}
