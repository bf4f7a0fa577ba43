import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import JSON5 from "json5";
import { ConfigError } from "./error.ts";

export function stateFolder(): string {
  return resolve(process.env.COUNTERSIGN_STATE_DIR || join(homedir(), ".countersign"));
}

export interface ConfigFile {
  path: string;
  /** Parsed but unchecked. Empty if the default file does not exist. */
  content: unknown;
}

export function configPath(flag?: string, stateDir: string = stateFolder()): string {
  return resolve(flag || process.env.COUNTERSIGN_CONFIG || join(stateDir, "config.json5"));
}

/** Reads the config that `--config`, the environment or the state folder names. It imports no schema, to stay quick. */
export function readConfigFile(flag?: string, stateDir: string = stateFolder()): ConfigFile {
  const path = configPath(flag, stateDir);
  return path === join(stateDir, "config.json5") && !existsSync(path) ? { path, content: {} } : parseConfigFile(path);
}

/** For a file that must exist. */
export function parseConfigFile(path: string): ConfigFile {
  try {
    return { path, content: JSON5.parse(readFileSync(path, "utf8")) };
  } catch (error) {
    throw new ConfigError(path, [{ key: "", message: describe(error as NodeJS.ErrnoException) }]);
  }
}

function describe(error: NodeJS.ErrnoException): string {
  if (error.code === "ENOENT") return "there is no such file; check --config and COUNTERSIGN_CONFIG";
  if (error.code) return `it cannot be read (${error.code})`;
  const fault = error.message.replace(/^JSON5: /, "").replace(/ at (\d+):(\d+)$/, " at line $1, column $2");
  if (/'[“”‘’]'/.test(fault)) return `${fault}; use straight quotes`;
  if (/'(\uFFFD|\\0)'/.test(fault)) return `${fault}; save the file as UTF-8`;
  if (fault.startsWith("invalid end")) return `${fault}; the file is empty or a bracket is not closed`;
  return `${fault}; look there for a missing comma, quote or bracket`;
}

export function expandHome(path: string): string {
  return path.startsWith("~/") ? homedir() + path.slice(1) : path;
}
