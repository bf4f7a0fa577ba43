// The contract suite, published as `countersign/testing`.
import assert from "node:assert/strict";
import { answerCases } from "./cases/answers.ts";
import { capabilityCases } from "./cases/capabilities.ts";
import { choiceCases } from "./cases/choices.ts";
import { faultCases } from "./cases/faults.ts";
import { fileCases } from "./cases/files.ts";
import { notificationCases, SHARED_WITH_NOTIFICATIONS } from "./cases/notifications.ts";
import { placeCases } from "./cases/places.ts";
import { requestCases } from "./cases/requests.ts";
import { textCases } from "./cases/text.ts";
import { type Cases, type ContractOptions, Harness } from "./harness.ts";
import type { FakePlatform } from "./platform.ts";

export type * from "./platform.ts";
export type { ContractOptions };

export interface ContractCase {
  title: string;
  /** Rejects if the adapter breaks the contract. It starts and stops a platform and a forwarder of its own. */
  run(): Promise<void>;
}

const CASES = {
  ...placeCases,
  ...answerCases,
  ...textCases,
  ...faultCases,
  ...choiceCases,
  ...fileCases,
  ...capabilityCases,
  ...requestCases,
};

function casesFor({ notifications }: ContractOptions): Cases {
  if (!notifications) return CASES;
  const shared = SHARED_WITH_NOTIFICATIONS.map((title) => [title, CASES[title] ?? assert.fail(`no case: ${title}`)]);
  return { ...Object.fromEntries(shared), ...notificationCases };
}

/** What every adapter must do, as cases for any test runner. */
export function contractCases(
  startPlatform: () => Promise<FakePlatform>,
  options: ContractOptions = {},
): ContractCase[] {
  return Object.entries(casesFor(options)).map(([title, testCase]) => ({
    title,
    async run() {
      const fake = await startPlatform();
      try {
        const isDeclared = fake.adapter.capabilities?.notifications !== undefined;
        assert.equal(Boolean(options.notifications), isDeclared, "the option notifications must match the capability");
        await new Harness(fake, options).run(testCase);
      } finally {
        await fake.close();
      }
    },
  }));
}
