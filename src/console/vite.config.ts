import react from "@vitejs/plugin-react";
import { defineConfig, type Plugin } from "vite";

/** A browser cannot load a Node module, and would show a blank page. */
const refuseNodeImports: Plugin = {
  name: "refuse-node-imports",
  renderChunk(_, { imports }) {
    const name = imports.find((each) => each.startsWith("node:"));
    if (name) this.error(`The console's bundle imports ${name}. Check the treeshake option in its vite.config.ts`);
  },
};

export default defineConfig({
  // Relative addresses let a proxy serve the console under any path.
  base: "./",
  logLevel: "warn",
  plugins: [react(), refuseNodeImports],
  build: {
    outDir: "../../dist/console",
    emptyOutDir: true,
    assetsDir: "console/files",
    // The content security policy allows no data: address.
    assetsInlineLimit: 0,
    license: { fileName: "licenses.md" },
    // The page shares pure functions with the server. Their files import base/pattern.ts, which uses node:vm.
    // The page calls neither, so both are left out of the bundle.
    rolldownOptions: {
      external: ["node:vm"],
      treeshake: { moduleSideEffects: [{ test: /base[\\/]pattern\.ts$|^node:vm$/, sideEffects: false }] },
    },
  },
});
