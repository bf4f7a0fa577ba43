import { test } from "vitest";
import { contractCases } from "../../src/testing/index.ts";

export function testContract(startPlatform, options?) {
  for (const { title, run } of contractCases(startPlatform, options)) test(title, run);
}
