import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expandHome } from "../base/paths.ts";

export type SecretRef = string | { source: "env"; id: string };

/** Resolves a secret reference. An error says how to fix the reference, and never quotes a value. */
export function readSecret(ref: SecretRef, folder: string, env: NodeJS.ProcessEnv): string {
  const variable = (name: string): string => {
    if (!/^[A-Za-z_]\w*$/.test(name)) throw new Error("expected the name of an environment variable, not its value");
    const value = env[name]?.trim();
    if (!value) throw new Error(`the environment variable ${name} is not set, or is empty; export it`);
    return value;
  };

  if (typeof ref !== "string") return variable(ref.id);
  if (ref.startsWith("env:")) return variable(ref.slice("env:".length).trim());
  if (ref.startsWith("file:")) return readSecretFile(secretPath(ref, folder));
  if (/^\$[A-Z_][A-Z\d_]*$/.test(ref)) throw new Error('to read an environment variable, add braces: "${NAME}"');
  return ref.replace(/\$\{([^}]*)\}/g, (_, name: string) => variable(name));
}

/** The file that a `file:` reference names. A relative path starts at the config's folder. */
export function secretPath(ref: string, folder: string): string {
  const path = ref.slice("file:".length).trim();
  return resolve(folder, expandHome(path));
}

function readSecretFile(path: string): string {
  let value: string;
  try {
    value = readFileSync(path, "utf8").trim();
  } catch (error) {
    throw new Error(`${path} cannot be read (${(error as NodeJS.ErrnoException).code}); check its path and owner`);
  }
  if (!value) throw new Error(`${path} is empty; put the secret in it`);
  return value;
}
