import { describe, test } from "node:test";
import { contractCases } from "countersign/testing";
import { startFakeAcme } from "./fake.ts";

describe("the adapter contract", { concurrency: 4 }, () => {
  for (const { title, run } of contractCases(startFakeAcme)) test(title, run);
});
