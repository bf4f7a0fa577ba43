import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "vite";

// The tests on fakes start the CLI hundreds of times, and finding and linking its modules one by one took half of each
// start. So they run a bundle, made anew from the source at each run. The tests on real services run the source itself.

const root = join(import.meta.dirname, "..");
const outDir = join(root, "node_modules/.cache/cli-bundle");

/** The packages that most commands load. The others stay where they are. */
const BUNDLED = [
  "zod",
  "kysely",
  "undici",
  "commander",
  "unbash",
  "json5",
  "@clack/prompts",
  "fastify",
  "grammy",
  "prom-client",
];

/** Code that finds another file from its own place must still find it in the source. */
const keepPlaces = {
  name: "keep-places",
  transform(code, file) {
    const places = { dirname: dirname(file), filename: file, url: pathToFileURL(file).href };
    return code.replace(/import\.meta\.(dirname|filename|url)/g, (_, name) => JSON.stringify(places[name]));
  },
};

export async function setup(project) {
  project.provide("cliBundle", join(outDir, "bin.mjs"));
  await build({
    root,
    configFile: false,
    publicDir: false,
    logLevel: "error",
    plugins: [keepPlaces],
    ssr: { noExternal: BUNDLED },
    build: {
      ssr: "src/cli/bin.ts",
      outDir,
      target: "esnext",
      rolldownOptions: { output: { entryFileNames: "bin.mjs", chunkFileNames: "[name]-[hash].mjs" } },
    },
  });
}
