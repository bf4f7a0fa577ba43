import { existsSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const setupFiles = ["test/loopback-only.ts"];
/** These build the package or run a real shell many times, so they run with the tests on real services. */
const slow = ["test/contract/example.test.ts", "test/released/package.test.ts", "test/policy/real-bash.test.ts"];

/** Each test's store is flushed to disk at every write, so a folder in memory is much quicker, if programs can run there. */
const hasMemoryFolder =
  existsSync("/proc/mounts") && /^\S+ \/dev\/shm (?!.*noexec)/m.test(readFileSync("/proc/mounts", "utf8"));

/** These start the command as a process, hundreds of times in all. */
const cli = [
  "test/{agents,cli,doctor,proxies,setup}/**/*.test.ts",
  "test/store/{damage,sqlite}.test.ts",
  "test/platforms/loading.test.ts",
];

const onFakes = {
  env: hasMemoryFolder ? { TMPDIR: "/dev/shm" } : {},
  // Many tests wait on an SDK's own timers, so each core takes two files at a time.
  maxWorkers: 2 * availableParallelism(),
  // Loading the server and five SDKs anew for each file would take longer than most files' tests.
  isolate: false,
  execArgv: ["--min-semi-space-size=64"],
  globalSetup: "test/bundle-cli.ts",
  setupFiles: [...setupFiles, "test/restore-globals.ts"],
  testTimeout: 60_000,
  hookTimeout: 60_000,
  expect: { poll: { timeout: 20_000, interval: 20 } },
};

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          ...onFakes,
          name: "default",
          include: ["test/**/*.test.ts"],
          exclude: ["test/real/**", ...slow, ...cli],
        },
      },
      { test: { ...onFakes, name: "cli", include: cli } },
      {
        test: {
          name: "real",
          include: ["test/real/**/*.test.ts", ...slow],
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
