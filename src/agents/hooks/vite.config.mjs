import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";

// Run after tsc. It bundles all that a call which passes needs as answer.cjs: finding and linking those modules one by
// one takes longer than starting Node. All that asks the server goes in forward.cjs, which is loaded only then.
// The code for diffs goes in files of its own, which only a tool that changes files loads.

const root = join(import.meta.dirname, "../../..");
const licence = (path) => `/*! ${path}\n${readFileSync(join(root, "node_modules", path), "utf8")}*/`;
const LICENCES = ["unbash/LICENSE", "json5/LICENSE.md", "diff/LICENSE"];

/** Those of the packages that a file holds. */
function licencesOf({ moduleIds }) {
  const isHeld = (path) => moduleIds.some((id) => id.includes(`/node_modules/${dirname(path)}/`));
  return LICENCES.filter(isHeld).map(licence).join("\n");
}

const loader = {
  name: "loader",
  generateBundle() {
    const source = readFileSync(join(import.meta.dirname, "load-bundle.mjs"), "utf8");
    this.emitFile({ type: "asset", fileName: "answer.js", source });
  },
};

/** Left as tsc wrote them: a hook never loads most of these, and the watcher starts a program that lies beside it. */
const UNBUNDLED = /\/(watcher|event-stream|[\w-]+-(transcript|settings))\.ts$/;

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
    rolldownOptions: {
      // So a later file imports what they share from an earlier one, and no file is made just for that.
      preserveEntrySignatures: "allow-extension",
      output: {
        format: "cjs",
        strict: true,
        // One other character would double the text in memory, and make it slow to read.
        minify: { compress: true, mangle: true, codegen: { asciiOnly: true } },
        dynamicImportInCjs: false,
        entryFileNames: "[name].cjs",
        chunkFileNames: "[name].cjs",
        postBanner: licencesOf,
      },
    },
  },
};
