import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { chmodSync, lstatSync, rmSync } from "node:fs";
import type { Server as HttpServer } from "node:http";
import { connect, createServer, type Server, type Socket } from "node:net";
import { CHALLENGE_MS, type ProofRefusal, proofOf, readLine, socketPath } from "../client/companion-proof.ts";
import type { Token } from "../config/config.ts";
import { hasScope } from "../core/access/approvers.ts";
import type { Operator } from "../core/approvals/decide.ts";
import type { ServerContext } from "./context.ts";

const proven = new WeakMap<Socket, Token>();

/** Who a call on this connection acts as, if it proved a token that is still in force. */
export function companionOf(socket: Socket, tokens: readonly Token[]): Operator | undefined {
  const proved = proven.get(socket);
  const token = proved && tokens.find(({ name, token }) => name === proved.name && token === proved.token);
  return token && { via: "companion", name: token.name, scopes: token.scopes };
}

/** A challenge belongs to one connection and takes one proof, so a proof is of no use a second time. */
async function challenge(socket: Socket, { core, tokens }: ServerContext): Promise<Token | ProofRefusal> {
  const nonce = randomBytes(32).toString("hex");
  const deadline = core.store.now() + CHALLENGE_MS;
  socket.write(`${nonce}\n`);
  const line = await readLine(socket);
  // A timer stands still while the machine sleeps, so the clock is checked too.
  if (line === undefined || core.store.now() >= deadline) return "late";

  const proof = Buffer.from(line);
  const token = tokens().find((each) => {
    const expected = Buffer.from(proofOf(each.token, nonce));
    return expected.length === proof.length && timingSafeEqual(expected, proof);
  });
  if (!token) return "wrong";
  return hasScope(token.scopes, "read") && hasScope(token.scopes, "approvals") ? token : "scopes";
}

/** Removes a socket that a killed server left. Anything else at that path stays. */
async function clearStale(path: string): Promise<void> {
  const found = lstatSync(path, { throwIfNoEntry: false });
  if (!found) return;
  if (!found.isSocket()) throw new Error(`${path} is not a socket. Remove it, and restart`);
  const probe = connect(path);
  const failure: NodeJS.ErrnoException = await once(probe, "connect").then(
    () => new Error(`another server is listening on ${path}`),
    (error) => error,
  );
  probe.destroy();
  if (failure.code !== "ECONNREFUSED" && failure.code !== "ENOENT") throw failure;
  rmSync(path, { force: true });
}

async function listen(server: Server, path: string): Promise<void> {
  await clearStale(path);
  await once(server.listen(path), "listening");
  chmodSync(path, 0o600);
}

/**
 * Serves the API on a Unix socket in the state folder, to connections that prove a token. A failure is only logged,
 * since all else works without it. The returned function stops listening, and resolves when the last call has ended.
 */
export async function serveCompanions(context: ServerContext, api: HttpServer): Promise<() => Promise<void>> {
  const unproven = new Set<Socket>();
  const server = createServer(async (socket) => {
    unproven.add(socket.on("error", () => {}));
    const result = await challenge(socket, context);
    unproven.delete(socket);
    if (socket.destroyed) return;
    if (typeof result === "string") return void socket.end(`refused ${result}\n`, () => socket.destroy());
    proven.set(socket, result);
    socket.write(`ok ${result.name}\n`);
    api.emit("connection", socket);
  });
  try {
    await listen(server, socketPath(context.stateDir));
    server.on("error", (error) => context.log.warn(`a companion could not connect: ${error.message}`));
  } catch (error) {
    server.close();
    context.log.warn(`"countersign companion" cannot reach this server: ${(error as Error).message}`);
  }
  return () => {
    for (const socket of unproven) socket.destroy();
    return new Promise((resolve) => server.close(() => resolve()));
  };
}
