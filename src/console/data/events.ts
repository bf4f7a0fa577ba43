import type { ApprovalRecord } from "../../client/api.ts";
import { send } from "./api.ts";

/** The server writes every 15 seconds. A phone that has slept may hold a dead connection and never be told. */
const SILENCE_MS = 40_000;

export interface Listener {
  /** No event is passed on until this resolves, and none from before it is missed. */
  onOpen(): Promise<void>;
  onRecord(record: ApprovalRecord): void;
}

/** Reads the event stream until it ends or falls silent. `EventSource` cannot send the session's key. */
export async function listen({ onOpen, onRecord }: Listener, stop: AbortSignal): Promise<void> {
  const hangUp = new AbortController();
  const signal = AbortSignal.any([stop, hangUp.signal]);
  const watch = (): number => window.setTimeout(() => hangUp.abort(), SILENCE_MS);
  let watchdog = watch();
  let buffered = "";
  const write = (chunk: string): void => {
    clearTimeout(watchdog);
    watchdog = watch();
    const lines = (buffered + chunk).split("\n");
    buffered = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data: ")) onRecord(JSON.parse(line.slice("data: ".length)));
  };
  try {
    const { body } = await send("GET", "v1/events?updates=true", undefined, signal);
    await onOpen();
    await body?.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write }), { signal });
  } finally {
    clearTimeout(watchdog);
    hangUp.abort();
  }
}
