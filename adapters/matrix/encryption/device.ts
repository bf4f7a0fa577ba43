import {
  CollectStrategy,
  DecryptionErrorCode,
  DecryptionSettings,
  DeviceId,
  DeviceLists,
  EncryptionSettings,
  initAsync,
  MegolmDecryptionError,
  OlmMachine,
  type OutgoingRequest,
  RequestType,
  RoomId,
  StoreHandle,
  ToDeviceRequest,
  TrustRequirement,
  UserId,
} from "@matrix-org/matrix-sdk-crypto-wasm";
import { ChannelError, type Host, type Log } from "../../../src/channel/index.ts";
import { type Api, type Identity, path } from "../api.ts";
import type { Content } from "../content.ts";
import { absent, isPermanent } from "../errors.ts";
import { parseEvents, type RoomEvent } from "../room-event.ts";
import type { EncryptionState, Members } from "../rooms.ts";
import type { Batch } from "../sync.ts";
import { Turns } from "../turns.ts";
import { KeyStore } from "./key-store.ts";
import { deviceInUse, deviceOf, published } from "./ownership.ts";

const ROUTES: Partial<Record<RequestType, string>> = {
  [RequestType.KeysUpload]: "/v3/keys/upload",
  [RequestType.KeysQuery]: "/v3/keys/query",
  [RequestType.KeysClaim]: "/v3/keys/claim",
  [RequestType.SignatureUpload]: "/v3/keys/signatures/upload",
};

// Without a logger the library writes to the console, and its lines may quote events.
const silent = { debug(): void {}, info(): void {}, warn(): void {}, error(): void {} };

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
  readonly #turns = new Turns();

  private constructor(api: Api, machine: OlmMachine, keys: KeyStore, log: Log, signal: AbortSignal) {
    this.#api = api;
    this.#machine = machine;
    this.#keys = keys;
    this.#log = log;
    this.#signal = signal;
  }

  /** Once the signal aborts, the device neither saves nor sends: another replica may have taken over. */
  static async open(api: Api, identity: Identity, host: Host, signal: AbortSignal): Promise<Device> {
    const { userId, deviceId, stateKey } = deviceOf(identity);
    const [known] = await Promise.all([published(api, identity, signal), initAsync()]);
    const keys = new KeyStore(host.state, stateKey);
    await keys.load();
    using store = await StoreHandle.open(keys.name, undefined, silent);
    const machine = await OlmMachine.initFromStore(new UserId(userId), new DeviceId(deviceId), store, silent);
    const device = new Device(api, machine, keys, host.log, signal);
    try {
      const fingerprint = machine.identityKeys.ed25519.toBase64();
      if (known.fingerprint && known.fingerprint !== fingerprint) throw deviceInUse(identity);
      // Devices may have come and gone while encryption was off.
      await machine.markAllTrackedUsersAsDirty();
      await device.#flush();
      if (!(await device.#crossSign(known.hasIdentity))) {
        host.log.warn(`device ${deviceId} (key ${fingerprint}) is not cross-signed, so strict clients ignore it`);
      }
      await device.#save();
      return device;
    } catch (error) {
      await device.close();
      throw error;
    }
  }

  /** Takes in a batch's keys. They are stored when it resolves, so the sync token may move. */
  absorb(batch: Batch): Promise<void> {
    return this.#exclusively(async () => {
      await this.#machine.receiveSyncChanges(
        JSON.stringify(batch.to_device?.events ?? []),
        new DeviceLists(userIds(batch.device_lists?.changed), userIds(batch.device_lists?.left)),
        new Map(Object.entries(batch.device_one_time_keys_count ?? {})),
        batch.device_unused_fallback_key_types && new Set(batch.device_unused_fallback_key_types),
      );
      // Answers must not wait on upkeep. The library asks again with the next batch.
      await this.#flush().catch((error) => {
        this.#checkHeld();
        this.#log.debug(`key upkeep is put off: ${error.message}`);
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
        // Who sent it, and what it relates to, is for the homeserver to say and not the ciphertext.
        const relation = event.content["m.relates_to"] ?? content?.["m.relates_to"];
        const [clear] = parseEvents([{ ...event, type, content: { ...content, "m.relates_to": relation } }]);
        return clear ? { event: clear } : { failure: "Malformed" };
      } catch (error) {
        return { failure: error instanceof MegolmDecryptionError ? DecryptionErrorCode[error.code] : "Malformed" };
      }
    });
  }

  /** Gives each reader's devices the room's key if they lack it, and then the content of an `m.room.encrypted`. */
  encrypt(roomId: string, room: EncryptionState, readers: Members, content: Content): Promise<Content> {
    return this.#exclusively(async () => {
      const machine = this.#machine;
      await machine.updateTrackedUsers(userIds(readers.keys()));
      await this.#flush();
      // A sync tells of new devices only for those who have joined.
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

  close(): Promise<void> {
    return this.#turns.take("machine", async () => {
      this.#machine.close();
      this.#keys.discard();
    });
  }

  /**
   * Gives an account that has no identity one, and signs this device with it. An identity that another client
   * made is left alone. Says whether the device is signed.
   */
  async #crossSign(hasIdentity: boolean): Promise<boolean> {
    const machine = this.#machine;
    const refresh = (): Promise<void> => this.#send(machine.queryKeysForUsers([machine.userId]));
    if (hasIdentity) {
      await refresh();
      if ((await machine.getDevice(machine.userId, machine.deviceId))?.isCrossSignedByOwner()) return true;
      if (!(await machine.crossSigningStatus()).hasSelfSigning) return false;
    }
    const { uploadSigningKeysRequest, uploadSignaturesRequest } = await machine.bootstrapCrossSigning(false);
    await this.#save();
    try {
      if (!hasIdentity) await this.#post("/v3/keys/device_signing/upload", uploadSigningKeysRequest.body);
      await this.#post("/v3/keys/signatures/upload", uploadSignaturesRequest.body);
    } catch (error) {
      // An older homeserver wants the password for this.
      if (isPermanent(error)) return false;
      throw error;
    }
    await refresh();
    return true;
  }

  async #flush(): Promise<void> {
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
    this.#checkHeld();
    await this.#keys.save();
  }

  #exclusively<T>(job: () => Promise<T>): Promise<T> {
    return this.#turns.take("machine", () => {
      this.#checkHeld();
      return job();
    });
  }

  #checkHeld(): void {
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
