import { defineConfig } from "vitest/config";

const setupFiles = ["test/loopback-only.ts"];

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: "default",
          include: ["test/**/*.test.ts"],
          exclude: ["test/real/**"],
          // These mostly wait on timers, so no core need be kept free.
          maxWorkers: "100%",
          setupFiles,
          testTimeout: 60_000,
          hookTimeout: 60_000,
          expect: { poll: { timeout: 20_000, interval: 20 } },
        },
      },
      {
        test: {
          name: "real",
          include: ["test/real/**/*.test.ts"],
          setupFiles,
          fileParallelism: false,
          testTimeout: 180_000,
          // The first run installs the services.
          hookTimeout: 900_000,
          expect: { poll: { timeout: 60_000, interval: 100 } },
        },
      },
    ],
  },
});
