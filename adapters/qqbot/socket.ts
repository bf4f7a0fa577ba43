import { EventEmitter, on } from "node:events";
import { type CloseEvent, WebSocket } from "undici";
import { type Network, z } from "../../src/channel/index.ts";

export const OP = { dispatch: 0, heartbeat: 1, identify: 2, resume: 6, reconnect: 7, invalidSession: 9, hello: 10 };
const HEARTBEAT_ACK = 11;
const HELLO_WITHIN_MS = 15_000;
const CLOSE_CODE_WITHIN_MS = 1000;
/** What a WebSocket reports when it ends with no close frame. */
const BROKEN = 1006;
/** We mean to resume, so we do not close with 1000. */
const LEAVING = 4000;

const frame = z.object({
  op: z.number(),
  id: z.string().optional().catch(undefined),
  t: z.string().optional().catch(undefined),
  s: z.number().optional().catch(undefined),
  d: z.unknown().optional(),
});
const hello = z.object({ heartbeat_interval: z.number().positive() });

export type Frame = z.infer<typeof frame>;

/** One WebSocket to the gateway. It keeps its own heartbeat, so that a slow reader does not lose the connection. */
export class Socket {
  /** Set once it has ended. */
  closeCode: number | undefined;
  readonly #socket: WebSocket;
  readonly #inbox = new EventEmitter();
  readonly #frames = on(this.#inbox, "frame", { close: ["end"] }) as AsyncIterable<[Frame]>;
  #timer: NodeJS.Timeout;
  #seq: number | null = null;
  #isAlive = true;

  constructor(url: string, { dispatcher }: Network) {
    this.#socket = new WebSocket(url, { dispatcher });
    this.#timer = setTimeout(() => this.close(), HELLO_WITHIN_MS);
    this.#socket.onclose = ({ code }: CloseEvent) => this.close(code);
    this.#socket.onerror = () => this.close();
    this.#socket.onmessage = ({ data }) => {
      try {
        if (this.closeCode === undefined) this.#take(frame.parse(JSON.parse(data)));
      } catch {
        this.close();
      }
    };
  }

  /** Every frame that came before the end, in order. */
  async *frames(): AsyncGenerator<Frame> {
    for await (const [each] of this.#frames) yield each;
  }

  send(op: number, d: unknown): void {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify({ op, d }));
  }

  /** Does not wait for the other side, which may be gone. */
  close(code = BROKEN): void {
    if (this.closeCode !== undefined) return;
    this.closeCode = code;
    clearTimeout(this.#timer);
    this.#socket.close(LEAVING);
    this.#inbox.emit("end");
  }

  /** Leaves the gateway a moment to close first, with a code that says why. */
  closeSoon(): void {
    if (this.closeCode !== undefined) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.close(), CLOSE_CODE_WITHIN_MS);
  }

  #take(received: Frame): void {
    this.#isAlive = true;
    this.#seq = received.s ?? this.#seq;
    if (received.op === OP.hello) {
      clearTimeout(this.#timer);
      this.#timer = setInterval(() => this.#beat(), hello.parse(received.d).heartbeat_interval);
    }
    if (received.op === OP.heartbeat) this.send(OP.heartbeat, this.#seq);
    else if (received.op !== HEARTBEAT_ACK) this.#inbox.emit("frame", received);
  }

  #beat(): void {
    if (this.#isAlive) this.send(OP.heartbeat, this.#seq);
    else this.close();
    this.#isAlive = false;
  }
}
