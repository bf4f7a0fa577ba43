import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import { connect, type Socket } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { createParser } from "eventsource-parser";
import type { ApprovalPage, ApprovalRecord, Problem } from "../model/api.ts";
import type { QuestionAnswer } from "../model/question.ts";
import type { Decision, GrantScope } from "../model/terms.ts";
import { type ProofRefusal, proofOf, readLine, socketPath } from "./companion-proof.ts";
import { ApiError, NotConnectedError, UnreachableError } from "./errors.ts";
import { tokenFile } from "./locate.ts";

/** An idle event stream gets a comment every 15 seconds. */
const SILENCE_MS = 45_000;

export interface CompanionAnswer {
  decision: Decision;
  reason?: string;
  grant?: GrantScope;
  answers?: QuestionAnswer[];
}

export interface Watcher {
  /** Called once, with the token's name and all that is pending, oldest first. */
  onOpen(operator: string, pending: ApprovalRecord[]): void;
  onRecord(record: ApprovalRecord): void;
}

/** A call fails as those of `Client` do, or with a plain `Error` if trying again cannot help. */
export interface CompanionClient {
  /** Follows the pending requests until the connection ends. Meanwhile the server counts an operator as connected. */
  watch(watcher: Watcher, signal: AbortSignal): Promise<void>;
  decide(id: string, answer: CompanionAnswer): Promise<ApprovalRecord>;
}

const REFUSALS: Readonly<Record<Exclude<ProofRefusal, "late">, string>> = {
  wrong: "The server does not know this token. Set COUNTERSIGN_TOKEN to one of its server.tokens",
  scopes: "The companion needs a token with the scopes read and approvals. Set COUNTERSIGN_TOKEN to one",
};

/** Read at each connection, since a server's first start writes it. */
function localToken(stateDir: string): string {
  const path = join(stateDir, tokenFile("admin"));
  if (!existsSync(path)) throw new Error(`There is no ${path}. Set COUNTERSIGN_TOKEN to one of server.tokens`);
  return readFileSync(path, "utf8").trim();
}

/** Gives the name that the server knows the token by. */
async function prove(socket: Socket, token: () => string): Promise<string> {
  const challenge = await readLine(socket);
  if (challenge) socket.write(`${proofOf(token(), challenge)}\n`);
  const [, word, rest = ""] = /^(ok|refused) (.+)$/.exec((challenge && (await readLine(socket))) || "") ?? [];
  if (word === "ok") return rest;
  if (rest === "wrong" || rest === "scopes") throw new Error(REFUSALS[rest]);
  throw new NotConnectedError("The server did not take the proof in time");
}

function cut(): never {
  throw new UnreachableError("The connection to the server was cut");
}

const bodyOf = <T>(response: IncomingMessage): Promise<T> => json(response).catch(cut) as Promise<T>;

async function* recordsIn(response: IncomingMessage): AsyncIterable<ApprovalRecord> {
  const records: ApprovalRecord[] = [];
  const parser = createParser({ onEvent: ({ data }) => records.push(JSON.parse(data)) });
  try {
    for await (const text of response.setEncoding("utf8")) {
      parser.feed(text);
      yield* records.splice(0);
    }
  } catch {
    cut();
  }
}

/** Calls the API through the socket in this state folder. Without `token`, it proves the local admin token. */
export function createCompanionClient(stateDir: string, token?: string): CompanionClient {
  const address = socketPath(stateDir);

  async function call(
    path: string,
    { body, signal }: { body?: object; signal?: AbortSignal },
  ): Promise<{ operator: string; response: IncomingMessage }> {
    const socket = connect(address).on("error", () => {});
    try {
      await once(socket, "connect").catch(({ code }: NodeJS.ErrnoException) => {
        throw new NotConnectedError(`No server is listening on ${address} (${code})`);
      });
      const operator = await prove(socket, () => token ?? localToken(stateDir));
      socket.setTimeout(SILENCE_MS, () => socket.destroy());
      const post = body && { method: "POST", headers: { "content-type": "application/json" } };
      const outgoing = request({ path, signal, createConnection: () => socket, ...post }).on("error", () => {});
      const [response] = await once(outgoing.end(JSON.stringify(body)), "response").catch(cut);
      if (response.statusCode >= 300) throw new ApiError(await bodyOf<Problem>(response));
      return { operator, response };
    } catch (error) {
      socket.destroy();
      throw error;
    }
  }

  async function readPending(signal: AbortSignal): Promise<ApprovalRecord[]> {
    const records: ApprovalRecord[] = [];
    for (let cursor: string | null = ""; cursor !== null; ) {
      const { response } = await call(`/v1/approvals?status=pending&limit=500${cursor && `&cursor=${cursor}`}`, {
        signal,
      });
      const page: ApprovalPage = await bodyOf(response);
      records.push(...page.items);
      cursor = page.nextCursor;
    }
    return records.reverse();
  }

  return {
    async watch({ onOpen, onRecord }, signal) {
      // The stream opens before the list is read, so that nothing falls between them.
      const { operator, response } = await call("/v1/events?updates=true", { signal });
      try {
        onOpen(operator, await readPending(signal));
        for await (const record of recordsIn(response)) onRecord(record);
      } finally {
        response.destroy();
      }
    },
    decide: async (id, body) => bodyOf((await call(`/v1/approvals/${id}/decision`, { body })).response),
  };
}
