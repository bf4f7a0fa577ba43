import { createHmac } from "node:crypto";
import type { Socket } from "node:net";
import { join } from "node:path";

// What both ends of the companion's socket share. Each connection opens with three lines, and is then plain HTTP:
// the server's challenge, the companion's proof, and `ok NAME` or `refused WHY`.

export const CHALLENGE_MS = 5000;
/** macOS has room for no more, and Linux for only four more. */
const PATH_BYTES = 103;
const LINE_BYTES = 1024;

export type ProofRefusal = "late" | "wrong" | "scopes";

/** Throws if no socket can have that path, since some systems would cut it short and use another folder. */
export function socketPath(stateDir: string): string {
  const path = join(stateDir, "companion.sock");
  if (Buffer.byteLength(path) > PATH_BYTES)
    throw new Error(
      `${path} is over the ${PATH_BYTES} bytes that a socket's path may have. Use a shorter state folder`,
    );
  return path;
}

export function proofOf(token: string, challenge: string): string {
  return createHmac("sha256", token).update(`countersign-companion:${challenge}`).digest("hex");
}

/** The two ends take turns, so nothing follows a line. One that is too long is cut. Undefined if none comes in time. */
export function readLine(socket: Socket): Promise<string | undefined> {
  const { promise, resolve } = Promise.withResolvers<string | undefined>();
  let bytes = Buffer.alloc(0);
  const giveUp = (): void => resolve(undefined);
  const onData = (chunk: Buffer): void => {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > LINE_BYTES || bytes.includes("\n")) resolve(bytes.toString().trimEnd());
  };
  const timer = setTimeout(giveUp, CHALLENGE_MS);
  socket.on("data", onData).on("close", giveUp);
  return promise.finally(() => {
    clearTimeout(timer);
    socket.off("data", onData).off("close", giveUp);
  });
}
