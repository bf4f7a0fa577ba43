import { readFileSync } from "node:fs";
import { join } from "node:path";

// Run after tsc. It replaces dist/src/agents/hooks/answer.js with one file that holds all that an allowlisted call needs:
// finding and linking those forty modules one by one takes longer than starting Node.

const root = join(import.meta.dirname, "../../..");
const licence = (path) => `/*! ${path}\n${readFileSync(join(root, "node_modules", path), "utf8")}*/`;

/** Importing a built-in module evaluates all of its lazy exports, and for node:fs that loads the stream library. */
const lazyBuiltins = {
  name: "lazy-builtins",
  renderChunk: (code) =>
    code.replace(
      /^import (\{.*\}) from ("node:\w+");$/gm,
      (_line, names, id) => `const ${names.replaceAll(" as ", ": ")} = process.getBuiltinModule(${id});`,
    ),
};

const askingStaysApart = {
  name: "asking-stays-apart",
  enforce: "pre",
  resolveId: (id) => (id === "./forward-prompt.ts" ? { id: "./forward-prompt.js", external: true } : undefined),
};

export default {
  root,
  publicDir: false,
  logLevel: "warn",
  plugins: [lazyBuiltins, askingStaysApart],
  ssr: { noExternal: true },
  build: {
    ssr: "src/agents/hooks/answer.ts",
    outDir: "dist/src/agents/hooks",
    emptyOutDir: false,
    rolldownOptions: { output: { postBanner: ["unbash/LICENSE", "json5/LICENSE.md"].map(licence).join("\n") } },
  },
};
