import { hash } from "node:crypto";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { parse, TomlError } from "smol-toml";
import { hookGroups, type Placed, placedIn } from "./hook-groups.ts";
import type { AgentSettings, Remark } from "./settings.ts";

// Codex records trust in its config.toml, as hooks.state."FILE:EVENT:GROUP:HANDLER".trusted_hash.
// docs/agents/hook-install.md names the source that this follows.

/** Gives the value at a key, as text. */
type Config = (...key: string[]) => string | undefined;

const DEFAULT_TIMEOUT_S = 600;
const REVIEW = "start Codex, type /hooks, and trust it";

const home = (): string => process.env.CODEX_HOME || join(homedir(), ".codex");
const snakeCase = (event: string): string => event.replace(/\B[A-Z]/g, "_$&").toLowerCase();

function readConfig(path: string): Config {
  try {
    const table = parse(existsSync(path) ? new TextDecoder().decode(readFileSync(path)) : "");
    return (...key) => {
      const value = key.reduce<unknown>((within, name) => Object(within)[name], table);
      return value === undefined || typeof value === "object" ? undefined : String(value);
    };
  } catch (error) {
    // The parser's message quotes the file, which may hold a key.
    throw error instanceof TomlError ? new Error(`${path}: line ${error.line} is not valid TOML`) : error;
  }
}

/** The hash is of JSON with sorted keys, so the order here matters. */
function hashOf({ event, group: { matcher }, handler, command }: Placed): string {
  const { async = false, statusMessage, timeout = DEFAULT_TIMEOUT_S, type } = handler;
  const identity = { event_name: snakeCase(event), hooks: [{ async, command, statusMessage, timeout, type }], matcher };
  return `sha256:${hash("sha256", JSON.stringify(identity))}`;
}

function distrust(config: Config, path: string, placed: Placed): string | undefined {
  const { event, groups, group, handlers, handler } = placed;
  // A linked folder may be recorded under either of its names.
  const keys = [path, join(realpathSync(dirname(path)), basename(path))].map((file) =>
    [file, snakeCase(event), groups.indexOf(group), handlers.indexOf(handler)].join(":"),
  );
  const state = (field: string): string[] => keys.flatMap((key) => config("hooks", "state", key, field) ?? []);
  if (state("enabled").includes("false")) return "is switched off";
  const trusted = state("trusted_hash");
  if (trusted.includes(hashOf(placed))) return undefined;
  return trusted.length > 0 ? "has changed since it was trusted" : "is not trusted";
}

function trust(config: Config, path: string, ours: Placed[]): Remark[] {
  if (["hooks", "codex_hooks"].some((feature) => config("features", feature) === "false")) {
    return [
      { level: "problem", text: "hooks are switched off", fix: "remove that from [features] in its config.toml" },
    ];
  }
  const byCause = Map.groupBy(ours, (placed) => distrust(config, path, placed));
  byCause.delete(undefined);
  if (byCause.size === 0) return [{ level: "ok", text: "the hook is trusted" }];
  return [...byCause].map(([cause, skipped]) => ({
    level: "problem",
    text: `the hook ${cause}, so Codex skips it for ${skipped.map(({ event }) => event).join(", ")}`,
    fix: REVIEW,
  }));
}

function mode(config: Config): Remark {
  const profile = config("profile");
  const value = (key: string): string | undefined => (profile && config("profiles", profile, key)) ?? config(key);
  const [approval, sandbox] = [value("approval_policy"), value("sandbox_mode")];
  const text = `approval_policy is ${approval ?? "the default"}, and sandbox_mode is ${sandbox ?? "the default"}`;
  if (approval !== "never" && sandbox !== "danger-full-access") return { level: "ok", text };
  return {
    level: "warning",
    text: `${text}, so Codex seldom or never prompts, and most calls run with no card`,
    fix: 'to be asked about more, set approval_policy = "on-request" and keep the sandbox',
  };
}

export const settings: AgentSettings = {
  // Trust goes by an entry's position, so moving the user's other hooks up would switch them off.
  ...hookGroups(1000, { keepsPositions: true }),
  program: "codex",
  path: () => join(home(), "hooks.json"),
  onlyKeys: ["description", "hooks"],
  runsUnprompted: true,
  defaultTimeoutMs: DEFAULT_TIMEOUT_S * 1000,
  afterInstall: `Codex skips a new or changed hook until you trust it: ${REVIEW}.`,

  inspect({ path, settings: content, isOurs }) {
    const config = readConfig(join(home(), "config.toml"));
    const ours = placedIn(content).filter(({ command }) => isOurs(command));
    return [...trust(config, path, ours), mode(config)];
  },
};
