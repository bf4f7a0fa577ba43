import { availableParallelism } from "node:os";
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
          // Many tests wait on an SDK's own timers, so each core takes two files at a time.
          maxWorkers: 2 * availableParallelism(),
          // Loading the server and five SDKs anew for each file would take longer than most files' tests.
          isolate: false,
          setupFiles: [...setupFiles, "test/restore-globals.ts"],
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
