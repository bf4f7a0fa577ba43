import type { ApprovalRequest } from "../client/api.ts";
import type { Target } from "../config/config.ts";
import type { Core } from "./core.ts";
import { raise } from "./raise.ts";

interface TestCard {
  /** What sends it, in the card's own words. */
  from: string;
  requester: string;
  targets: Target[];
  timeoutMs: number;
}

/** A real request that runs nothing. It goes to these chats, whatever the routes and rules say. */
export function raiseTestCard(core: Core, { from, requester, targets, timeoutMs }: TestCard): ReturnType<typeof raise> {
  const request: ApprovalRequest = {
    kind: "exec",
    command: `echo 'A test card from ${from}. Answering it runs nothing.'`,
    allowedDecisions: ["allow-once", "deny"],
    timeoutMs,
  };
  const testIn = targets.map((target) => ({ ...target, because: "a test card" }));
  return raise(core, request, { requester, testIn });
}
