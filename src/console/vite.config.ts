import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  // Relative addresses let a proxy serve the console under any path.
  base: "./",
  logLevel: "warn",
  plugins: [react()],
  build: {
    outDir: "../../dist/console",
    emptyOutDir: true,
    assetsDir: "console/files",
    // The content security policy allows no data: address.
    assetsInlineLimit: 0,
    license: { fileName: "licenses.md" },
    // The page shares a few pure functions with the server, from files that also lead to this one. None of it is kept.
    rolldownOptions: {
      external: ["node:vm"],
      treeshake: { moduleSideEffects: [{ test: /routing[\\/]pattern\.ts$|^node:vm$/, sideEffects: false }] },
    },
  },
});
