import { availableParallelism, cpus } from "node:os";
import { benchChat, benchSideBySide } from "./chat.ts";
import { benchFootprint } from "./footprint.ts";
import { benchHook } from "./hook.ts";
import { benchBacklog, benchThroughput } from "./load.ts";

const PARTS = new Map<string, () => unknown>([
  ["footprint", benchFootprint],
  ["hook", benchHook],
  ["throughput", benchThroughput],
  ["backlog", benchBacklog],
  ["chat", benchChat],
  ["openclaw", benchSideBySide],
]);

// The comparison with OpenClaw includes `chat`.
const names = process.argv.length > 2 ? process.argv.slice(2) : [...PARTS.keys()].filter((name) => name !== "chat");
if (!names.every((name) => PARTS.has(name))) {
  console.error(`Usage: npm run bench [-- PART...], where a part is one of: ${[...PARTS.keys()].join(", ")}`);
  process.exit(2);
}

console.log(`Node ${process.versions.node}, ${availableParallelism()} cores (${cpus()[0]?.model})`);
for (const name of names) {
  console.log();
  await PARTS.get(name)?.();
}
