import { dirname, join, resolve } from "node:path";
import { parseEnv } from "node:util";
import { parseJson, readJsonText } from "../../base/json.ts";
import { expandHome } from "../../base/paths.ts";
import { isObject } from "../../base/shape.ts";
import { keysAt, valueAt } from "../../config/keys.ts";
import type { OpenClawConfig } from "./openclaw-config.ts";

// Reads the variables and secrets that OpenClaw's config refers to, by OpenClaw's rules.

export type Variables = Record<string, string | undefined>;

const VARIABLE = /(\$?)\$\{([A-Z_][A-Z\d_]*)\}/g;

/** Undefined if the file is missing or cannot be read. A relative path starts beside the config. */
export function fileText(openclaw: OpenClawConfig, path: unknown): string | undefined {
  if (typeof path !== "string") return undefined;
  try {
    return readJsonText(resolve(dirname(openclaw.path), expandHome(path))).trim();
  } catch {
    return undefined;
  }
}

/** The variables that OpenClaw adds to its environment. Of those below, a later source overrides an earlier one. */
export function ownVariables(openclaw: OpenClawConfig): Variables {
  const { OPENCLAW_STATE_DIR: stateDir } = process.env;
  const global = stateDir ? [join(stateDir, ".env")] : ["~/.config/openclaw/gateway.env", "~/.openclaw/.env"];
  const sources = [
    keysAt(openclaw.content, "env"),
    keysAt(openclaw.content, "env", "vars"),
    ...[...global, ".env"].map((path) => parseEnv(fileText(openclaw, path) ?? "")),
  ];
  return Object.fromEntries(
    sources.flatMap(Object.entries).filter((entry): entry is [string, string] => typeof entry[1] === "string"),
  );
}

/** Fills in each `${NAME}`, in every string. One that is unset stays as it is, and `$${NAME}` is the text itself. */
export function substitute(value: unknown, variables: Variables): unknown {
  if (Array.isArray(value)) return value.map((each) => substitute(each, variables));
  if (isObject(value)) {
    return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, substitute(each, variables)]));
  }
  if (typeof value !== "string") return value;
  return value.replace(VARIABLE, (written, escaped: string, name: string) =>
    escaped ? written.slice(1) : variables[name] || written,
  );
}

export function filledIn(openclaw: OpenClawConfig): OpenClawConfig {
  return { ...openclaw, content: keysAt(substitute(openclaw.content, { ...ownVariables(openclaw), ...process.env })) };
}

/** The first variable that a value refers to, and that is unset or empty. */
export function unsetVariable(value: unknown, variables: Variables): string | undefined {
  const references = [...(JSON.stringify(value) ?? "").matchAll(VARIABLE)];
  return references.find(([, escaped, name = ""]) => !escaped && !variables[name])?.[2];
}

/** A file provider holds one value, or JSON in which `id` is a JSON pointer. */
function fromFileProvider(openclaw: OpenClawConfig, name: unknown, id: string, variables: Variables): unknown {
  const { providers, defaults } = keysAt(openclaw.content, "secrets");
  const provider = keysAt(providers, String(name ?? keysAt(defaults).file ?? "default"));
  const text = provider.source === "file" ? fileText(openclaw, substitute(provider.path, variables)) : undefined;
  if (text === undefined || provider.mode === "singleValue") return text;
  const steps = id.split("/").map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  try {
    return valueAt(parseJson(text).content, steps.slice(1));
  } catch {
    return undefined;
  }
}

function referent(openclaw: OpenClawConfig, ref: unknown, variables: Variables): unknown {
  if (typeof ref === "string") {
    const name = /^\$([A-Z][A-Z\d_]*)$/.exec(ref.trim())?.[1];
    if (name) return variables[name];
    return unsetVariable(ref, variables) ? undefined : substitute(ref, variables);
  }
  const { source, provider, id } = keysAt(substitute(ref, variables));
  if (typeof id !== "string") return undefined;
  if (source === "env") return variables[id];
  return source === "file" ? fromFileProvider(openclaw, provider, id, variables) : undefined;
}

/** The secret that a reference stands for, if it can be read from here. No `exec` provider is ever run. */
export function secretOf(openclaw: OpenClawConfig, ref: unknown, variables: Variables): string | undefined {
  const value = referent(openclaw, ref, variables);
  return (typeof value === "string" && value.trim()) || undefined;
}
