import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import type { Readable, Writable } from "node:stream";
import { mask } from "../../base/mask.ts";
import { atMost, Bell } from "../../base/timing.ts";
import { visible } from "../../base/visible.ts";
import { linesOf, MAX_LINE_MIB } from "./lines.ts";
import {
  ambiguityOf,
  errorResponse,
  INVALID_REQUEST,
  isRequest,
  isResponse,
  type Message,
  PARSE_ERROR,
  parseLine,
} from "./messages.ts";

const FORWARDED = ["SIGTERM", "SIGHUP", "SIGINT", "SIGQUIT", "SIGUSR2"] as const;
/** A process that the child left behind may keep its output open. */
const LAST_OUTPUT_MS = 1000;

export const say = (line: string): void => console.error(`countersign: ${visible(mask(line))}`);

/** Writes a message of our own, or one that was held. That goes as the bytes that it came in. */
export type Send = (message: Message) => void;

/** Gives the message itself to pass it on unchanged, another to pass in its place, or undefined to take it. */
export type Filter = (message: Message) => Message | undefined;

/** What a proxy does with the messages between the side that asks for something and the side that it asks. */
export interface Gate {
  /** The request that is judged, and the params that are read from it. */
  judged: { method: string; params: string[] };
  fromAsker: Filter;
  fromAsked: Filter;
  /** Refuses all that is held. */
  endWaits(reason: string): void;
}

export interface Sides {
  toAsker: Send;
  toAsked: Send;
}

interface Side {
  input: Readable;
  output: Writable;
}

/** The line that each message came in, unless it shared that with others. */
const originals = new WeakMap<Message, Buffer>();

function write({ output }: Side, line: Buffer | string): void {
  if (output.writable) output.write(line);
}

const send = (side: Side, message: Message): void =>
  write(side, originals.get(message) ?? `${JSON.stringify(message)}\n`);

/** Answers a line that is not passed on, so that neither side waits for ever. */
function refuse(from: Side, to: Side, messages: Message[], why: string): void {
  const text = `Countersign did not pass on a message, since ${why}`;
  say(`A message was not passed on, since ${why}`);
  if (messages.length === 0) send(from, errorResponse(null, PARSE_ERROR, text));
  for (const message of messages) {
    if (isRequest(message)) send(from, errorResponse(message.id, INVALID_REQUEST, text));
    else if (isResponse(message)) send(to, errorResponse(message.id, INVALID_REQUEST, text));
  }
}

/** With `judged`, a line goes no further unless every reader would agree on what it says. */
function pass(bytes: Buffer, from: Side, to: Side, filter: Filter, judged?: Gate["judged"]): void {
  const line = parseLine(bytes);
  const { messages, isBatch, text } = line;
  /** Others in the batch may already be answered or held, so a failure refuses only this one. */
  function filtered(message: Message): Message | [] {
    try {
      return filter(message) ?? [];
    } catch (error) {
      refuse(from, to, [message], (error as Error).message);
      return [];
    }
  }
  try {
    if (judged && text.trim()) {
      const fault = messages.length === 0 ? "it is not JSON-RPC" : ambiguityOf(bytes, line, judged);
      if (fault) throw new Error(fault);
    }
    if (!isBatch) for (const message of messages) originals.set(message, bytes);
    const kept = messages.flatMap(filtered);
    if (messages.every((message, at) => kept[at] === message)) write(to, bytes);
    else if (kept.length > 0) write(to, `${JSON.stringify(isBatch ? kept : kept[0])}\n`);
  } catch (error) {
    refuse(from, to, messages, (error as Error).message);
  }
}

/** Starts the program, relays its standard streams through the gate, and ends this process as the program ends. */
export async function relay(
  [file = "", ...args]: string[],
  asker: "parent" | "child",
  open: (sides: Sides) => Gate,
): Promise<void> {
  // An agent may start hooks and proxies that need our token. A server has no use for it.
  const env = asker === "parent" ? { ...process.env, COUNTERSIGN_TOKEN: undefined } : process.env;
  const child = spawn(file, args, { env, stdio: ["pipe", "pipe", "inherit"] });
  await once(child, "spawn").catch(({ code }: NodeJS.ErrnoException) => {
    throw new Error(
      `${mask(file)} could not be started (${code}). Give the program and each argument as a word of its own`,
    );
  });
  const exited = once(child, "exit") as Promise<[number, null] | [null, NodeJS.Signals]>;
  const outer: Side = { input: process.stdin, output: process.stdout };
  const inner: Side = { input: child.stdout, output: child.stdin };
  const [asking, asked] = asker === "parent" ? [outer, inner] : [inner, outer];
  const gate = open({ toAsker: (message) => send(asking, message), toAsked: (message) => send(asked, message) });
  const hasExited = new AbortController();
  /** Set once a side has left. Nothing is held after that. */
  let departure: string | undefined;

  async function pump(from: Side, to: Side): Promise<void> {
    const room = new Bell();
    to.output.on("drain", room.ring).on("close", room.ring);
    for await (const bytes of linesOf(from.input)) {
      if (!bytes) refuse(from, to, [], `it is over the limit of ${MAX_LINE_MIB} MiB`);
      else if (from === asking) pass(bytes, from, to, gate.fromAsker, gate.judged);
      else pass(bytes, from, to, gate.fromAsked);
      if (departure) gate.endWaits(departure);
      if (to.output.writableNeedDrain) await room.wait(Number.POSITIVE_INFINITY, hasExited.signal);
    }
  }

  function left(reason: string): void {
    departure ??= reason;
    gate.endWaits(reason);
  }
  function parentLeft(): void {
    left("The client has gone");
    child.stdin.end();
  }
  function forward(signal: NodeJS.Signals): void {
    gate.endWaits(`The wait was ended by ${signal}`);
    child.kill(signal);
  }
  const report = (error: Error): void => {
    if (!hasExited.signal.aborted) say(error.message);
  };
  const childLeft = (): void => left("The program has ended");
  for (const signal of FORWARDED) process.on(signal, forward);
  child.stdin.on("error", childLeft);
  process.stdout.on("error", parentLeft);
  void pump(outer, inner).catch(report).finally(parentLeft);
  const output = pump(inner, outer).catch(report).finally(childLeft);

  const [code, signal] = await exited;
  hasExited.abort();
  childLeft();
  process.stdin.destroy();
  await atMost(LAST_OUTPUT_MS, output);
  child.stdout.destroy();
  for (const each of FORWARDED) process.off(each, forward);
  process.exitCode = signal === null ? code : 128 + constants.signals[signal];
  // By then the last output is written and the cards are withdrawn. Node takes SIGUSR1 as a call for its debugger.
  if (signal && signal !== "SIGUSR1") process.once("beforeExit", () => process.kill(process.pid, signal));
}
