import { test } from "vitest";
import { contractCases } from "../../src/testing/index.ts";

export function testContract(startPlatform) {
  for (const { title, run } of contractCases(startPlatform)) test(title, run);
}
