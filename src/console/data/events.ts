import { EventSourceParserStream } from "eventsource-parser/stream";
import type { ApprovalRecord } from "../../model/api.ts";
import { send } from "./api.ts";

/** The server writes every 15 seconds. A phone that has slept may hold a dead connection and never be told. */
const SILENCE_MS = 40_000;

export interface StreamListener {
  /** The server has accepted the stream, and will send every change from now on. */
  onOpen(): void;
  onRecord(record: ApprovalRecord): void;
}

/** Reads the event stream until it ends or falls silent. `EventSource` cannot send the session's key. */
export async function readEvents({ onOpen, onRecord }: StreamListener, stop: AbortSignal): Promise<void> {
  const disconnect = new AbortController();
  const signal = AbortSignal.any([stop, disconnect.signal]);
  let watchdog = 0;
  const restartWatchdog = (): void => {
    clearTimeout(watchdog);
    watchdog = window.setTimeout(() => disconnect.abort(), SILENCE_MS);
  };
  const write = ({ data }: { data: string }): void => {
    restartWatchdog();
    if (!signal.aborted) onRecord(JSON.parse(data));
  };
  try {
    restartWatchdog();
    const { body } = await send("GET", "v1/events?updates=true", undefined, signal);
    signal.throwIfAborted();
    onOpen();
    await body
      ?.pipeThrough(new TextDecoderStream())
      .pipeThrough(new EventSourceParserStream({ onComment: restartWatchdog }))
      .pipeTo(new WritableStream({ write }), { signal });
  } finally {
    clearTimeout(watchdog);
    disconnect.abort();
  }
}
