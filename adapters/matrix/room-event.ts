import { z } from "../../src/channel/index.ts";

// Anyone in a room may send any JSON, so a field of the wrong type reads as missing.
const text = z.string().optional().catch(undefined);

// An event id goes into a URL's path. A malformed one would fail on every retry, and block all later events.
const eventId = z
  .string()
  .regex(/^\$(?!.*\.\.)[\w+/=.:[\]-]{1,254}$/)
  .optional()
  .catch(undefined);

const relation = z.looseObject({ rel_type: text, event_id: eventId, key: text });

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

export function threadOf(event: RoomEvent): string | undefined {
  const relation = event.content["m.relates_to"];
  return relation?.rel_type === "m.thread" ? relation.event_id : undefined;
}
