import { spawnSync } from "node:child_process";
import { availableParallelism, cpus } from "node:os";

const PARTS = new Map<string, () => Promise<unknown>>([
  ["footprint", async () => (await import("./footprint.ts")).benchFootprint()],
  ["hook", async () => (await import("./hook.ts")).benchHook()],
  ["throughput", async () => (await import("./load.ts")).benchThroughput()],
  ["backlog", async () => (await import("./load.ts")).benchBacklog()],
  ["replay", async () => (await import("./replay.ts")).benchReplay()],
  ["chat", async () => (await import("./chat.ts")).benchChat()],
  ["postgres", async () => (await import("./postgres.ts")).benchPostgres()],
  ["openclaw", async () => (await import("./chat.ts")).benchSideBySide()],
]);

// The comparison with OpenClaw includes `chat`.
const names = process.argv.length > 2 ? process.argv.slice(2) : [...PARTS.keys()].filter((name) => name !== "chat");
if (!names.every((name) => PARTS.has(name))) {
  console.error(`Usage: npm run bench [-- PART...], where a part is one of: ${[...PARTS.keys()].join(", ")}`);
  process.exit(2);
}

const [only = ""] = names;
if (names.length === 1) {
  console.log(`\n== ${only}: Node ${process.versions.node}, ${availableParallelism()} cores (${cpus()[0]?.model})`);
  await PARTS.get(only)?.();
} else {
  // A process for each, so that no part inherits another's heap or timers, and one that fails stops no other.
  const failed = names.filter(
    (name) => spawnSync(process.execPath, [import.meta.filename, name], { stdio: "inherit" }).status !== 0,
  );
  if (failed.length > 0) {
    console.error(`\nFailed, or missed a target: ${failed.join(", ")}`);
    process.exitCode = 1;
  }
}
