import { type Command, InvalidArgumentError } from "commander";
import { parseDuration } from "../base/duration.ts";
import type { Client } from "../client/client.ts";
import type { Config } from "../config/config.ts";
import type { Origin } from "../model/request.ts";
import { jsonText } from "./output.ts";

export function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError("Give a number and a unit, such as 90s, 5m or 1h30m.");
  return ms;
}

export function examples(...lines: string[]): string {
  return `\nExample${lines.length > 1 ? "s" : ""}:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}

export function printJson(value: unknown): void {
  process.stdout.write(`${jsonText(value, 2)}\n`);
}

/** The config that this command was given. Only the secrets at the keys in `needs` have to resolve. */
export async function configOf(command: Command, ...needs: string[]): Promise<Config> {
  const [{ readConfigFile }, { configure }] = await Promise.all([
    import("../config/file.ts"),
    import("../platforms.ts"),
  ]);
  return configure(readConfigFile(command.optsWithGlobals().config), { needs: (key) => needs.includes(key) });
}

/** The store that this command's config names. */
export async function storeOf(command: Command): Promise<string> {
  const [{ stateFolder }, { storeLocation }] = await Promise.all([
    import("../base/paths.ts"),
    import("../store/open.ts"),
  ]);
  return storeLocation((await configOf(command, "store.url")).store.url, stateFolder());
}

/** A client that calls the server as an operator. */
export async function operator(): Promise<Client> {
  const [{ createClient }, { locateServer }] = await Promise.all([
    import("../client/client.ts"),
    import("../client/locate.ts"),
  ]);
  return createClient(locateServer("admin"));
}

export function origin(text: string): Origin {
  const [, channel, accountId, to] = /^([\w.-]+)(?:\/([\w.-]+))?:(.+)$/.exec(text.trim()) ?? [];
  if (!channel || !to) throw new InvalidArgumentError("Give it as <channel>:<to> or <channel>/<account>:<to>.");
  return { channel: channel.toLowerCase(), to, accountId };
}
