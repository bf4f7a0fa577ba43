import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { eventsIn } from "../src/client/event-stream.ts";
import type { ApprovalRecord } from "../src/model/api.ts";
import type { Server } from "./servers.ts";

const SCOPES = { agent: ["request"], ops: ["approvals"], auditor: ["read"] };
const TOKENS = Object.entries(SCOPES).map(([name, scopes]) => ({ name, scopes, token: randomUUID() }));
const CALL_TIMEOUT_MS = 20_000;
const RETRY_MS = 250;

type Caller = keyof typeof SCOPES;

/** The HTTP API behind a load balancer, for callers that try again after a 503 or a broken connection. */
export class Api {
  static readonly tokens = TOKENS;
  /** Every server-error status that was seen, other than 503. */
  readonly errors: string[] = [];
  /** The events on the stream, under their approvals' ids. */
  readonly events = new Map<string, { name: string; record: ApprovalRecord }[]>();
  readonly #servers: Server[];
  #turn = 0;

  constructor(servers: Server[]) {
    this.#servers = servers;
  }

  nextUrl(): string {
    return this.#servers[this.#turn++ % this.#servers.length].url;
  }

  #send(caller: Caller, path: string, init: RequestInit): Promise<Response> {
    const authorization = `Bearer ${TOKENS.find(({ name }) => name === caller).token}`;
    const headers = { authorization, "content-type": "application/json", ...init.headers };
    return fetch(this.nextUrl() + path, { ...init, headers });
  }

  /** With a body it is a POST. */
  async call(caller: Caller, path: string, body?: object) {
    const post = body && { method: "POST", body: JSON.stringify(body), headers: { "idempotency-key": randomUUID() } };
    for (; ; await sleep(RETRY_MS)) {
      const reply = await this.#send(caller, path, { ...post, signal: AbortSignal.timeout(CALL_TIMEOUT_MS) })
        .then(async (response) => ({ status: response.status, body: await response.json() }))
        .catch(() => undefined);
      if (reply?.status < 500) return reply;
      if (reply && reply.status !== 503) this.errors.push(`${reply.status} from ${path}`);
    }
  }

  async records(filter = ""): Promise<ApprovalRecord[]> {
    const records = [];
    for (let cursor = ""; cursor !== null; ) {
      const { body } = await this.call("auditor", `/v1/approvals?limit=500&cursor=${cursor}&${filter}`);
      records.push(...body.items);
      cursor = body.nextCursor;
    }
    return records;
  }

  /** Reads the event stream from its start, and resumes it on the next server whenever it breaks. */
  async follow(): Promise<never> {
    let lastId = "0";
    const read = async (): Promise<void> => {
      const response = await this.#send("auditor", "/v1/events", { headers: { "last-event-id": lastId } });
      for await (const { id, type: name, approval: record } of eventsIn(response)) {
        this.events.set(record.id, [...(this.events.get(record.id) ?? []), { name, record }]);
        lastId = id;
      }
    };
    for (; ; await sleep(RETRY_MS)) await read().catch(() => {});
  }
}
