import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";

// Run after tsc. It bundles all that a call which passes needs as answer.cjs: finding and linking those modules one by
// one takes longer than starting Node. All that asks the server goes in forward-prompt.cjs, which is loaded only then.

const root = join(import.meta.dirname, "../../..");
const licence = (path) => `/*! ${path}\n${readFileSync(join(root, "node_modules", path), "utf8")}*/`;

const loader = {
  name: "loader",
  generateBundle() {
    const source = readFileSync(join(import.meta.dirname, "load-bundle.mjs"), "utf8");
    this.emitFile({ type: "asset", fileName: "answer.js", source });
  },
};

/** Left as tsc wrote them: a hook never loads most of these, and the watcher starts a program that lies beside it. */
const UNBUNDLED = /\/(watcher|event-stream|[\w-]+-transcript)\.ts$/;

const unbundled = {
  name: "unbundled",
  enforce: "pre",
  resolveId(id, importer) {
    if (id === "undici") return { id, external: true };
    if (!UNBUNDLED.test(id)) return undefined;
    const path = relative(import.meta.dirname, join(dirname(importer), id));
    return { id: path.replace(/\.ts$/, ".js"), external: true };
  },
};

export default {
  root,
  publicDir: false,
  logLevel: "warn",
  plugins: [loader, unbundled],
  ssr: { noExternal: true },
  build: {
    ssr: "src/agents/hooks/answer.ts",
    outDir: "dist/src/agents/hooks",
    emptyOutDir: false,
    minify: true,
    rolldownOptions: {
      // So the second file imports what they share from the first, and there is no third.
      preserveEntrySignatures: "allow-extension",
      output: {
        format: "cjs",
        strict: true,
        dynamicImportInCjs: false,
        entryFileNames: "[name].cjs",
        chunkFileNames: "[name].cjs",
        postBanner: ["unbash/LICENSE", "json5/LICENSE.md"].map(licence).join("\n"),
      },
    },
  },
};
