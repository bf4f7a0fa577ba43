import { createParser } from "eventsource-parser";
import { ChannelError, type Session, type State, z } from "../../src/channel/index.ts";
import type { Api } from "./api.ts";

/** By default the server sends a keepalive every 45 seconds. */
const SILENCE_MS = 120_000;
/** How long a message may take from getting its time to reaching us. */
const OVERLAP_SECONDS = 60;
const MAX_REMEMBERED = 500;

const eventSchema = z.object({ id: z.string(), time: z.number(), event: z.string(), message: z.string().default("") });
export type Published = z.infer<typeof eventSchema>;

/**
 * Where to resume. The last id will not do, since ntfy sends new messages in among the cached ones. So it is a time
 * before which all is handled, and the ids that have been handled since.
 */
interface Cursor {
  since?: number;
  handled: { id: string; time: number }[];
}

async function* eventsOf(api: Api, path: string, stop: AbortSignal): AsyncGenerator<Published> {
  const ended = new AbortController();
  const silence = setTimeout(() => ended.abort(new DOMException("", "TimeoutError")), SILENCE_MS);
  const arrived: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => arrived.push(data) });
  try {
    const { body } = await api.open("GET", path, { signal: AbortSignal.any([stop, ended.signal]), isStream: true });
    for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) {
      silence.refresh();
      parser.feed(text);
      yield* arrived.splice(0).map((data) => eventSchema.parse(JSON.parse(data)));
    }
  } catch (error) {
    throw api.unreachable(error);
  } finally {
    clearTimeout(silence);
    ended.abort();
  }
}

/**
 * Hands over each message of a topic, those that the server kept for us too, and rejects when that ends.
 * `handle` resolves with false for one that it ignores, which costs no write.
 */
export async function subscribe(
  { api, state, topic }: { api: Api; state: State; topic: string },
  { signal, ready }: Session,
  handle: (message: Published) => Promise<boolean>,
): Promise<never> {
  let cursor: Cursor = JSON.parse((await state.get("cursor")) ?? '{ "handled": [] }');
  const save = (next: Cursor): Promise<void> => {
    cursor = next;
    return state.set("cursor", JSON.stringify(next));
  };

  for await (const published of eventsOf(api, `${topic}/sse?since=${cursor.since ?? "all"}`, signal)) {
    const { id, time, event } = published;
    if (event === "open") ready();
    // A keepalive comes only after the last cached message.
    if (event === "keepalive" && cursor.handled.length > 0) {
      const since = time - OVERLAP_SECONDS;
      await save({ since, handled: cursor.handled.filter((each) => each.time >= since) });
    }
    if (event !== "message" || cursor.handled.some((each) => each.id === id) || !(await handle(published))) continue;
    await save({ ...cursor, handled: [...cursor.handled, { id, time }].slice(-MAX_REMEMBERED) });
  }
  throw ChannelError.transient("ntfy closed the subscription");
}
