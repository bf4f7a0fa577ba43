import { z } from "../../src/channel/index.ts";

// Anyone in a room may send any JSON, so a field of the wrong type reads as missing.
const text = z.string().optional().catch(undefined);

// An event id goes into a URL's path. A malformed one would fail on every retry, and block all later events.
const eventId = z
  .string()
  .regex(/^\$(?!.*\.\.)[\w+/=.:[\]-]{1,254}$/)
  .optional()
  .catch(undefined);

const relation = z.looseObject({
  rel_type: text,
  event_id: eventId,
  key: text,
  is_falling_back: z.boolean().optional().catch(undefined),
  "m.in_reply_to": z.looseObject({ event_id: eventId }).optional().catch(undefined),
});

const roomEvent = z.looseObject({
  event_id: z.string(),
  type: z.string(),
  sender: z.string(),
  state_key: text,
  content: z.looseObject({
    msgtype: text,
    body: text,
    formatted_body: text,
    membership: text,
    "m.relates_to": relation.optional().catch(undefined),
  }),
  unsigned: z
    .looseObject({
      transaction_id: text,
      prev_content: z.object({ membership: text }).optional().catch(undefined),
    })
    .optional(),
});

export type RoomEvent = z.infer<typeof roomEvent>;

/** Leaves out whatever is not an event. */
export function parseEvents(events: readonly unknown[] = []): RoomEvent[] {
  return events.flatMap((event) => roomEvent.safeParse(event).data ?? []);
}

/**
 * The message that this one replies to, or else the first of its thread. For clients without threads, a message in
 * one also poses as a reply to the latest message there, and says so with `is_falling_back`.
 */
export function parentOf(event: RoomEvent): string | undefined {
  const relation = event.content["m.relates_to"];
  const repliedTo = relation?.is_falling_back ? undefined : relation?.["m.in_reply_to"]?.event_id;
  return repliedTo ?? threadOf(event);
}

export function threadOf(event: RoomEvent): string | undefined {
  const relation = event.content["m.relates_to"];
  return relation?.rel_type === "m.thread" ? relation.event_id : undefined;
}
