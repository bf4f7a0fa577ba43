import type { Row } from "./memory-database.ts";

/** How long a replaced key is kept, since a message that uses it may arrive late, as across federation. */
const KEEP_MS = 7 * 24 * 3600_000;

// The crypto library's tables that grow with every change of a room's key. Their names and layout are the library's
// own and may change in any release, so package.json pins its exact version.
const ROOM_KEYS = "inbound_group_sessions3";
const RECEIPTS = new Set(["olm_hashes", "withheld_sessions"]);

export interface DatedRow extends Row {
  /** When it was first saved. A row that was saved later has a greater value. */
  addedAt: number;
}

/**
 * The rows that no new message can need. A device writes to a room with one key at a time, for as long as the room
 * allows, so its latest key is kept at any age. The bot never reads history, so earlier ones can go.
 */
export function staleRows(rows: Iterable<DatedRow>, now: number): DatedRow[] {
  const old = [...rows].filter(({ addedAt }) => addedAt < now - KEEP_MS);
  const roomKeys = old.filter(({ table }) => table === ROOM_KEYS);
  const replaced = [...Map.groupBy(roomKeys, roomAndSender).values()].flatMap((keys) => {
    const latest = newest(keys);
    return keys.filter(({ addedAt }) => addedAt < latest);
  });
  return [...replaced, ...old.filter(({ table }) => RECEIPTS.has(table))];
}

export function newest(rows: Iterable<DatedRow>): number {
  return Iterator.from(rows).reduce((latest, { addedAt }) => Math.max(latest, addedAt), 0);
}

function roomAndSender({ key, value }: Row): string {
  const [roomId, sessionId] = String(key).split("\u001d");
  // A key whose sender is not recorded is replaced by no other.
  return `${roomId} ${(value as { sender_key?: string }).sender_key ?? sessionId}`;
}
