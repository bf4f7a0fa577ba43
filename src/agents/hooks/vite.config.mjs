import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";

// Run after tsc. It replaces dist/src/agents/hooks/answer.js with one file that holds all that an allowlisted call needs:
// finding and linking those forty modules one by one takes longer than starting Node. All that asks the server goes
// in a second file, forward-prompt.js, which is loaded only then.

const root = join(import.meta.dirname, "../../..");
const licence = (path) => `/*! ${path}\n${readFileSync(join(root, "node_modules", path), "utf8")}*/`;

/** Importing a built-in module evaluates all of its lazy exports, and for node:fs that loads the stream library. */
const lazyBuiltins = {
  name: "lazy-builtins",
  renderChunk: (code) =>
    code.replace(
      /^import (\{.*\}) from ("node:[\w/]+");$/gm,
      (_line, names, id) => `const ${names.replaceAll(" as ", ": ")} = process.getBuiltinModule(${id});`,
    ),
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
  plugins: [lazyBuiltins, unbundled],
  ssr: { noExternal: true },
  build: {
    ssr: "src/agents/hooks/answer.ts",
    outDir: "dist/src/agents/hooks",
    emptyOutDir: false,
    rolldownOptions: {
      // So the second file imports what they share from the first, and there is no third.
      preserveEntrySignatures: "allow-extension",
      output: {
        chunkFileNames: "[name].js",
        postBanner: ["unbash/LICENSE", "json5/LICENSE.md"].map(licence).join("\n"),
      },
    },
  },
};
