import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { depthFindings, JsonError, parseJson, readJsonText } from "../base/json.ts";
import { stateFolder } from "../base/paths.ts";
import { ConfigError, type ConfigFile } from "../model/config-file.ts";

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
    return { path, content: parseJson(readJsonText(path)).content };
  } catch (error) {
    if (error instanceof JsonError) throw new ConfigError(path, error.findings);
    const { code } = error as NodeJS.ErrnoException;
    const message =
      code === "ENOENT"
        ? "there is no such file; check --config and COUNTERSIGN_CONFIG"
        : `it cannot be read (${code})`;
    throw new ConfigError(path, [{ key: "", message }]);
  }
}

/** For a config that a program passes in. Its relative paths start in the state folder. */
export function configFromObject(content: object, stateDir: string): ConfigFile {
  const path = join(stateDir, "(the config object)");
  const findings = depthFindings(content);
  if (findings.length > 0) throw new ConfigError(path, findings);
  return { path, content };
}
