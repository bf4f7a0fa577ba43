import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { stateFolder } from "../base/paths.ts";
import { NotConnectedError } from "./errors.ts";
import type { Endpoint } from "./transport.ts";

/** Which of the local tokens a command uses. A command that acts for an agent never uses the admin token. */
export type Role = "request" | "admin";

/** A running server notes its address here, so that the CLI need not load a config. */
export const URL_FILE = "server.url";
export const tokenFile = (role: Role): string => `${role}.token`;

function readLocal(name: string): string | undefined {
  const path = join(stateFolder(), name);
  return existsSync(path) ? readFileSync(path, "utf8") : undefined;
}

/** The server that the CLI talks to: from the environment, else from the state folder. */
export function locateServer(role: Role, env: NodeJS.ProcessEnv = process.env): Endpoint {
  const local = readLocal(URL_FILE)?.trim() || "http://127.0.0.1:8737";
  const url = env.COUNTERSIGN_URL?.trim() || local;
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new Error("COUNTERSIGN_URL must be a URL that starts with http:// or https://");
  }
  if (!env.COUNTERSIGN_TOKEN && new URL(url).href !== URL.parse(local)?.href) {
    throw new Error(`Set COUNTERSIGN_TOKEN too: the tokens in ${stateFolder()} are only for the server at ${local}`);
  }
  const token = (env.COUNTERSIGN_TOKEN || readLocal(tokenFile(role)))?.trim();
  if (!token) {
    throw new NotConnectedError(
      `There is no token in ${stateFolder()}. Start "countersign serve" on this machine, or set COUNTERSIGN_TOKEN`,
    );
  }
  return { url, token };
}
