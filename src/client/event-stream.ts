import { setTimeout as sleep } from "node:timers/promises";
import { EventSourceParserStream } from "eventsource-parser/stream";
import type { ApprovalEvent } from "../model/api.ts";
import { isTransient } from "./errors.ts";
import { type Endpoint, send } from "./transport.ts";

const RETRY_MS = 500;
const RECONNECT_FOR_MS = 3000;

export interface EventStream extends AsyncIterable<ApprovalEvent> {
  /** Where to resume. It is known from the start, before any event has come. */
  readonly lastEventId: string | undefined;
}

/** Ends when the connection does, whether it is closed or cut. */
export async function* eventsIn({ body }: Response, signal?: AbortSignal): AsyncIterable<ApprovalEvent> {
  try {
    const messages = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()) ?? [];
    for await (const { id, event, data } of messages)
      if (id && event) yield { id, type: event, approval: JSON.parse(data) };
  } catch (error) {
    // A network failure is a TypeError in fetch.
    if (signal?.aborted || !(error instanceof TypeError)) throw error;
  }
}

export async function openEvents(endpoint: Endpoint, from?: string, signal?: AbortSignal): Promise<EventStream> {
  let lastEventId = from;
  const connect = (): Promise<Response> =>
    send(endpoint, "GET", "/v1/events", {
      headers: lastEventId === undefined ? {} : { "last-event-id": lastEventId },
      signal,
    });

  async function reconnect(): Promise<Response | undefined> {
    for (const until = Date.now() + RECONNECT_FOR_MS; Date.now() < until; ) {
      await sleep(RETRY_MS, undefined, { signal });
      try {
        return await connect();
      } catch (error) {
        if (signal?.aborted) throw error;
        if (!isTransient(error)) break;
      }
    }
    return undefined;
  }

  async function* follow(first: Response): AsyncIterable<ApprovalEvent> {
    // Until the caller has seen an id, it has none to resume from, so the stream resumes by itself. An older server
    // does not say where the stream starts, and reconnecting to it would skip events in silence.
    let resumesItself = from === undefined && lastEventId !== undefined;
    let response: Response | undefined = first;
    while (response) {
      for await (const event of eventsIn(response, signal)) {
        lastEventId = event.id;
        resumesItself = false;
        yield event;
      }
      response = resumesItself ? await reconnect() : undefined;
    }
  }

  const response = await connect();
  lastEventId = response.headers.get("last-event-id") ?? from;
  return Object.defineProperty(follow(response), "lastEventId", { get: () => lastEventId }) as EventStream;
}
