import { ApiError, UnreachableError } from "../../client/errors.ts";
import { locateServer } from "../../client/locate.ts";
import { sendJson } from "../../client/transport.ts";
import type { Remark } from "../dialects/settings.ts";
import { readLayers } from "../policy-files/read.ts";
import { useRecordedServer } from "./choose-server.ts";
import type { HookOptions } from "./options.ts";

// `hook AGENT --check`. It runs as the installed command, so it sees the same Node, variables and flags as a prompt.

const LIMIT_MS = 5000;

function policy({ config }: HookOptions): Remark[] {
  try {
    readLayers(config);
    return [];
  } catch (error) {
    const text = `it cannot read its policy: ${(error as Error).message.replace(/\s+/g, " ")}`;
    return [{ level: "problem", text, fix: "correct that file" }];
  }
}

/** Asks for a request that does not exist. That tries the token, and raises nothing. */
async function server(options: HookOptions): Promise<Remark> {
  const fix = "run hook install again, with the right --server and --token-file";
  try {
    const fault = useRecordedServer(options);
    if (fault) throw new Error(fault);
    const endpoint = locateServer("request");
    await sendJson(endpoint, "GET", "/v1/approvals/none", { signal: AbortSignal.timeout(LIMIT_MS) }).catch((error) => {
      if (!(error instanceof ApiError) || error.problem.status !== 404 || error.problem.code === "not-countersign")
        throw error;
    });
    return { level: "ok", text: `${new URL(endpoint.url).origin} accepts its token` };
  } catch (error) {
    const { name, message } = error as Error;
    if (!(error instanceof UnreachableError) && name !== "TimeoutError") {
      return { level: "problem", text: `it cannot ask the server: ${message}`, fix };
    }
    const text = `it cannot reach the server: ${message}`;
    return { level: "warning", text, fix: options.server ? `start the server, or ${fix}` : "run countersign serve" };
  }
}

export async function checkSelf(options: HookOptions): Promise<Remark[]> {
  return [...policy(options), await server(options)];
}
