import { resolve } from "node:path";
import type { Logger } from "./base/log.ts";
import { stateFolder } from "./base/paths.ts";
import type { Adapter } from "./channel/index.ts";
import type { Client as FullClient } from "./client/client.ts";
import { configFromObject, readConfigFile } from "./config/file.ts";
import type { ApprovalEvent } from "./model/api.ts";
import type { ConfigFile } from "./model/config-file.ts";

export { type Client as FullClient, createClient } from "./client/client.ts";
export { ApiError, UnreachableError } from "./client/errors.ts";
export type { ApprovalEvent, ApprovalPage, ApprovalQuery, ApprovalRecord, Problem } from "./model/api.ts";
export { ConfigError } from "./model/config-file.ts";
export type { Question, QuestionAnswer } from "./model/question.ts";
export type { ApprovalRequest, DeskAnswer, Plan, Run } from "./model/request.ts";
export type { Decision, Status } from "./model/terms.ts";
export type { Logger };

/** Programs implement this in stubs and wrappers, so it never gains a method. `createClient` gives a `FullClient`. */
export interface Client
  extends Pick<FullClient, "raise" | "get" | "outcome" | "list" | "decide" | "withdraw" | "redeem" | "reportRun"> {
  events(...options: Parameters<FullClient["events"]>): Promise<AsyncIterable<ApprovalEvent>>;
}

export interface ForwarderOptions {
  /** The config itself, or the path of its file. Default: the file that the CLI would read. */
  config?: object | string;
  /** Default: `COUNTERSIGN_STATE_DIR`, else `~/.countersign`. */
  stateDir?: string;
  /** Channels beside the built-in ones. */
  adapters?: readonly Adapter[];
  /** Default: warnings and errors go to the console. */
  log?: Logger;
}

export interface Forwarder {
  /** Where the HTTP API is served. */
  readonly url: string;
  /** Applies this config, or reads the first one again. If it is wrong, this rejects and the old one stays. */
  reload(config?: object | string): Promise<void>;
  /** Finishes what is in flight. Pending approvals stay pending. */
  close(): Promise<void>;
}

const WARNINGS_ONLY: Logger = {
  debug() {},
  info() {},
  warn: (message) => console.warn(message),
  error: (message) => console.error(message),
};

/** Starts a server in this process. It resolves once the API is served; accounts and sources go on connecting. */
export async function createForwarder(options: ForwarderOptions = {}): Promise<Forwarder> {
  const { adapters, log = WARNINGS_ONLY } = options;
  const stateDir = resolve(options.stateDir ?? stateFolder());
  const read = (config = options.config): ConfigFile =>
    typeof config === "object" ? configFromObject(config, stateDir) : readConfigFile(config, stateDir);

  // A program that only wants the client does not pay for the server.
  const { startService } = await import("./service.ts");
  const { url, reload, close } = await startService({ file: read(), stateDir, adapters, log });
  return { url, close, reload: (config) => reload(() => read(config)) };
}
