import { GatewayClient, GatewayClientRequestError, GatewayClientRequestTimeoutError } from "@openclaw/gateway-client";
import type { HelloOk } from "@openclaw/gateway-protocol/frame-guards";
import { z } from "zod";
import { ChannelError } from "../../channel/index.ts";
import type { Decision } from "../../model/terms.ts";
import type { Device } from "./device.ts";
import {
  ADMIN_SCOPE,
  badFields,
  editingOff,
  isNotFound,
  isUnknownMethod,
  missingScope,
  toChannelError,
} from "./errors.ts";
import { isEditing, type Method } from "./methods.ts";
import { type EndedApproval, endedApproval, FORGOTTEN, pendingApproval } from "./outcomes.ts";
import type { Family } from "./requests.ts";

export interface GatewayConfig {
  url: string;
  token?: string;
  password?: string;
  /** Whether the methods that edit policy may be called. */
  editPolicy?: boolean;
}

export interface Subscriber {
  event(name: string, payload: unknown): void;
  /** The gateway dropped events, as it does for a client that reads slowly. */
  gap(): void;
}

const CALL_TIMEOUT_MS = 15_000;

const listReply = z.array(z.unknown());
const getReply = z.object({ approval: z.union([pendingApproval, endedApproval]) });
const resolveReply = z.object({ approval: endedApproval });
const ifForgotten = (refusal: GatewayClientRequestError): z.infer<typeof resolveReply> | undefined =>
  isNotFound(refusal) ? { approval: FORGOTTEN } : undefined;

/** One connection to a gateway. It never reconnects, and its methods fail with `ChannelError`s. */
export class GatewayConnection {
  readonly deviceId: string;
  /** What the gateway reports as `resolvedBy`. The device's id in it tells two Countersigns apart. */
  readonly name: string;
  readonly #client: GatewayClient;
  readonly #device: Device;
  readonly #config: GatewayConfig;
  readonly #hello = Promise.withResolvers<HelloOk>();
  readonly #lost = Promise.withResolvers<ChannelError>();

  /** With no subscriber, the gateway sends no approvals and does not count the connection as someone to ask. */
  constructor(config: GatewayConfig, device: Device, subscriber?: Subscriber) {
    this.deviceId = device.identity.deviceId;
    this.name = `Countersign ${this.deviceId.slice(0, 8)}`;
    this.#device = device;
    this.#config = config;
    this.#client = new GatewayClient({
      url: config.url,
      token: config.token,
      password: config.password,
      clientName: "gateway-client",
      clientDisplayName: this.name,
      mode: "backend",
      scopes: [ADMIN_SCOPE],
      caps: subscriber ? ["approvals", "tool-events"] : [],
      deviceIdentity: device.identity,
      hostDeps: device.hostDeps,
      requestTimeoutMs: CALL_TIMEOUT_MS,
      notifyOnStartupRetry: true,
      onHelloOk: this.#hello.resolve,
      onEvent: ({ event, payload }) => subscriber?.event(event, payload),
      onGap: () => subscriber?.gap(),
      onConnectError: (error) => this.#lose(error),
      onClose: (code, reason) => this.#lose(new Error(`the connection closed (${`${code} ${reason}`.trim()})`)),
    });
  }

  /** Resolves with the cause once the connection is of no more use. */
  get lost(): Promise<ChannelError> {
    return this.#lost.promise;
  }

  /** Gives the gateway's version. Call `close` whether or not it succeeds. */
  async open(): Promise<string> {
    this.#client.start();
    const hello = await Promise.race([this.#hello.promise, this.lost]);
    await this.#device.save();
    if (hello instanceof ChannelError) throw hello;
    // A gateway that will not grant the scope may still say hello, and then send nothing.
    const scopes = hello.auth?.scopes ?? [];
    if (!scopes.includes(ADMIN_SCOPE)) throw missingScope(scopes);
    return hello.server.version;
  }

  async close(): Promise<void> {
    this.#lose(new Error("it was closed"));
    // The client cuts a socket that has not closed in 250 ms, so its own time-out only reports a stalled process.
    await this.#client.stopAndWait().catch(() => {});
  }

  list(family: Family): Promise<unknown[]> {
    return this.call(`${family}.approval.list`, {}, listReply, (refusal) =>
      family === "openclaw" && isUnknownMethod(refusal) ? [] : undefined,
    );
  }

  async get(id: string): Promise<z.infer<typeof getReply>["approval"]> {
    return (await this.call("approval.get", { id }, getReply, ifForgotten)).approval;
  }

  /** The gateway answers a wrong kind, a decision not on offer or any other field by denying the request. */
  async resolve({ id, kind }: { id: string; kind: string }, decision: Decision): Promise<EndedApproval> {
    const reply = await this.call("approval.resolve", { id, kind, decision }, resolveReply, ifForgotten);
    return reply.approval;
  }

  /** `ifRefused` may turn a refusal that the caller expects into a reply. Its text is the gateway's, unredacted. */
  async call<Reply>(
    method: Method,
    params: object,
    schema: z.ZodType<Reply>,
    ifRefused?: (refusal: GatewayClientRequestError) => Reply | undefined,
  ): Promise<Reply> {
    if (isEditing(method) && !this.#config.editPolicy) throw editingOff();
    try {
      const reply = schema.safeParse(await this.#client.request(method, params));
      if (reply.success) return reply.data;
      throw ChannelError.transient(`the gateway's reply to ${method} has an unknown form: ${badFields(reply.error)}`);
    } catch (error) {
      const expected = error instanceof GatewayClientRequestError ? ifRefused?.(error) : undefined;
      if (expected !== undefined) return expected;
      // The client skips its liveness check while a call is open, so retried calls would hide a dead connection.
      if (error instanceof GatewayClientRequestTimeoutError) this.#lose(error);
      throw toChannelError(error, [this.#config.token, this.#config.password]);
    }
  }

  #lose(error: Error): void {
    this.#lost.resolve(toChannelError(error, [this.#config.token, this.#config.password]));
  }
}
