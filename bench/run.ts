import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { resolve } from "node:path";
import { parseArgs } from "node:util";

const PARTS = new Map<string, () => Promise<unknown>>([
  ["footprint", async () => (await import("./footprint.ts")).benchFootprint()],
  ["hook", async () => (await import("./hook.ts")).benchHook()],
  ["proxies", async () => (await import("./proxies.ts")).benchProxies()],
  ["cards", async () => (await import("./cards.ts")).benchCards(history, values.project)],
  ["throughput", async () => (await import("./load.ts")).benchThroughput()],
  ["backlog", async () => (await import("./load.ts")).benchBacklog()],
  ["replay", async () => (await import("./replay.ts")).benchReplay()],
  ["chat", async () => (await import("./chat.ts")).benchChat()],
  ["burst", async () => (await import("./burst.ts")).benchBurst()],
  ["postgres", async () => (await import("./postgres.ts")).benchPostgres()],
  ["openclaw", async () => (await import("./chat.ts")).benchSideBySide()],
]);

function usage(): never {
  console.error("Usage: npm run bench [-- PART... [HISTORY.jsonl [--project FOLDER]]]");
  console.error(`A part is one of: ${[...PARTS.keys()].join(", ")}. Only cards reads the history.`);
  process.exit(2);
}

const { values, positionals } = parseArgs({ options: { project: { type: "string" } }, allowPositionals: true });
const named = positionals.filter((word) => PARTS.has(word));
// npm runs a script in the package's folder, and notes where it was typed.
const [history, ...extra] = positionals
  .filter((word) => !PARTS.has(word))
  .map((path) => resolve(process.env.INIT_CWD ?? ".", path));
if (extra.length > 0 || (history && !existsSync(history))) usage();
// The comparison with OpenClaw includes `chat`.
const names = named.length > 0 ? named : [...PARTS.keys()].filter((name) => name !== "chat");

const [only = ""] = names;
if (names.length === 1) {
  console.log(`\n== ${only}: Node ${process.versions.node}, ${availableParallelism()} cores (${cpus()[0]?.model})`);
  await PARTS.get(only)?.();
} else {
  // A process for each, so that no part inherits another's heap or timers, and one that fails stops no other.
  const rest = [...(history ? [history] : []), ...(values.project ? ["--project", values.project] : [])];
  const failed = names.filter(
    (name) => spawnSync(process.execPath, [import.meta.filename, name, ...rest], { stdio: "inherit" }).status !== 0,
  );
  if (failed.length > 0) {
    console.error(`\nFailed, or missed a target: ${failed.join(", ")}`);
    process.exitCode = 1;
  }
}
