import { ChannelError, type Network, type Session, type State, z } from "../../src/channel/index.ts";
import type { Api } from "./api.ts";
import { closeError, toChannelError } from "./errors.ts";
import type { Dispatch } from "./events.ts";
import { OP, Socket } from "./socket.ts";

/** Messages in direct chats and groups, and button presses. */
const INTENTS = (1 << 25) | (1 << 26);
const CLOSE = { badToken: 4004, expired: 4009 };
/** QQ ends every socket after a while. That is a failure only if it comes sooner than this. */
const ROUTINE_AFTER_MS = 10_000;

const endsSession = (code: number): boolean => code === 4006 || code === 4007 || (code >= 4900 && code <= 4913);

const address = z.object({ url: z.url({ protocol: /^wss?$/ }) });
const started = z.object({ session_id: z.string() });

/** The session, and the last of its events that has been handled. */
interface Cursor {
  session_id: string;
  seq: number;
}

export interface GatewayOptions {
  api: Api;
  network: Network;
  state: State;
  /** A session belongs to one bot, and the account may be given another. */
  cursorKey: string;
  /** If it rejects, QQ sends the event again. */
  handle(dispatch: Dispatch): Promise<void>;
}

/** Logs in or resumes, and handles events until the socket ends. */
async function follow(socket: Socket, options: GatewayOptions, { signal, ready }: Session): Promise<void> {
  const { api, state, cursorKey, handle } = options;
  let cursor: Cursor | undefined = JSON.parse((await state.get(cursorKey)) ?? "null") ?? undefined;
  for await (const frame of socket.frames()) {
    if (signal.aborted) return;
    switch (frame.op) {
      case OP.hello: {
        const token = await api.authorization().catch((error) => Promise.reject(toChannelError(error)));
        if (cursor) socket.send(OP.resume, { token, ...cursor });
        else socket.send(OP.identify, { token, intents: INTENTS, shard: [0, 1] });
        break;
      }
      case OP.reconnect:
        socket.close(CLOSE.expired);
        break;
      case OP.invalidSession:
        api.forgetToken();
        await state.delete(cursorKey);
        socket.closeSoon();
        break;
      case OP.dispatch: {
        if (frame.t === "READY") cursor = { ...started.parse(frame.d), seq: 0 };
        await handle(frame);
        if (cursor && frame.s !== undefined && frame.s > cursor.seq) {
          cursor.seq = frame.s;
          await state.set(cursorKey, JSON.stringify(cursor));
        }
        if (frame.t === "READY" || frame.t === "RESUMED") ready();
      }
    }
  }
}

/** Receives events until the signal aborts. The cursor is stored, so QQ sends again what a restart has missed. */
export async function listen(options: GatewayOptions, session: Session): Promise<void> {
  const { api, network, state, cursorKey } = options;
  const { signal } = session;
  while (!signal.aborted) {
    const found = await api.call(address, "GET", "/gateway", undefined, signal).catch(toChannelError);
    if (signal.aborted) return;
    if (found instanceof ChannelError) throw found;

    const openedAt = Date.now();
    const socket = new Socket(found.url, network);
    const leave = (): void => socket.close();
    signal.addEventListener("abort", leave);
    try {
      await follow(socket, options, session);
    } finally {
      signal.removeEventListener("abort", leave);
      leave();
    }
    if (signal.aborted) return;

    const code = socket.closeCode ?? 0;
    if (code === CLOSE.badToken) api.forgetToken();
    if (endsSession(code)) await state.delete(cursorKey);
    if (code !== CLOSE.expired || Date.now() - openedAt < ROUTINE_AFTER_MS) throw closeError(code);
  }
}
