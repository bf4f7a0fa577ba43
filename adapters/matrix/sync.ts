import { type Api, path } from "./api.ts";
import { absent, tolerate } from "./errors.ts";
import { parseEvents, type RoomEvent } from "./room-event.ts";

const LONG_POLL_MS = 30_000;
const NOTHING = { not_types: ["*"] };
const TIMELINE = { types: ["m.room.message", "m.room.encrypted", "m.reaction", "m.room.member"] };
const FILTER = JSON.stringify({
  presence: NOTHING,
  account_data: NOTHING,
  room: { timeline: { ...TIMELINE, limit: 50 }, state: NOTHING, ephemeral: NOTHING, account_data: NOTHING },
});

interface Timeline {
  events?: unknown[];
  limited?: boolean;
  prev_batch?: string;
}

interface StrippedState {
  type: string;
  sender: string;
  state_key: string;
  content?: { is_direct?: unknown };
}

/** One answer to `/sync`. */
export interface Batch {
  next_batch: string;
  rooms?: {
    join?: Record<string, { timeline?: Timeline }>;
    leave?: Record<string, { timeline?: Timeline }>;
    invite?: Record<string, { invite_state?: { events?: StrippedState[] } }>;
  };
  to_device?: { events?: unknown[] };
  device_lists?: { changed?: string[]; left?: string[] };
  device_one_time_keys_count?: Record<string, number>;
  device_unused_fallback_key_types?: string[];
}

/** With `longPoll`, the homeserver waits for something to happen. */
export function nextBatch(api: Api, since: string | undefined, longPoll: boolean, signal: AbortSignal): Promise<Batch> {
  const longPollMs = longPoll ? LONG_POLL_MS : 0;
  const query = { since, timeout: longPollMs, filter: FILTER, set_presence: "offline" };
  return api.call("GET", "/v3/sync", { query, longPollMs, signal });
}

/**
 * Undefined if the homeserver does not know the token, as after it is rebuilt. No error code means exactly that,
 * and dropping a good token would lose every answer not yet read. So the token counts as unknown only if the same call
 * works without it, and then fails with it again.
 */
export async function batchSince(
  api: Api,
  since: string,
  longPoll: boolean,
  signal: AbortSignal,
): Promise<Batch | undefined> {
  const batch = await nextBatch(api, since, longPoll, signal).catch(tolerate("refused"));
  if (batch) return batch;
  await nextBatch(api, undefined, false, signal);
  return nextBatch(api, since, false, signal).catch(tolerate("refused"));
}

/** Each room's events after `since`, oldest first, with gaps filled and without the history of a room just joined. */
export async function* newEvents(
  api: Api,
  { rooms }: Batch,
  since: string,
  signal: AbortSignal,
): AsyncGenerator<[roomId: string, event: RoomEvent]> {
  const botId = await api.userId();
  const isBotArrival = ({ type, state_key, content, unsigned }: RoomEvent): boolean =>
    type === "m.room.member" &&
    state_key === botId &&
    isPresent(content.membership) &&
    !isPresent(unsigned?.prev_content?.membership);

  for (const [roomId, { timeline }] of Object.entries({ ...rooms?.leave, ...rooms?.join })) {
    let events = parseEvents(timeline?.events);
    let from = timeline?.limited ? timeline.prev_batch : undefined;
    while (from && !events.some(isBotArrival)) {
      const query = { dir: "b", from, to: since, limit: 200, filter: JSON.stringify(TIMELINE) };
      const page = await api
        .call<{ chunk: unknown[]; end?: string }>("GET", path`/v3/rooms/${roomId}/messages`, { query, signal })
        .catch(absent);
      events = [...parseEvents(page?.chunk).reverse(), ...events];
      from = page?.end === from ? undefined : page?.end;
    }
    // What was said after the invitation was meant for the bot, even before it joined.
    for (const event of events.slice(events.findLastIndex(isBotArrival) + 1)) yield [roomId, event];
  }
}

function isPresent(membership: string | undefined): boolean {
  return membership === "invite" || membership === "join";
}
