import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";

const RUN = join(import.meta.dirname, "../../chaos/run.ts");

test("under sabotage each of the fault run's five counts rises, and it fails", { timeout: 400_000 }, () => {
  const args = [RUN, "--sabotage", "--requests", "300", "--clients", "32", "--patience", "10", "--json"];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: "utf8" });
  expect({ status, stderr }).toEqual({ status: 1, stderr: "" });
  const counts = Object.entries(JSON.parse(stdout).counts);
  expect(counts).toHaveLength(5);
  expect(counts.filter(([, count]) => count === 0)).toEqual([]);
});
