import type { ApprovalRequest } from "../../model/request.ts";
import type { Target } from "../../model/target.ts";
import { ONCE_OR_DENY } from "../../model/terms.ts";
import type { Core } from "./core.ts";
import { raise } from "./raise.ts";

interface TestCard {
  /** The sender, as the card's text names it. */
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
    allowedDecisions: [...ONCE_OR_DENY],
    timeoutMs,
  };
  const testIn = targets.map((target) => ({ ...target, because: "a test card" }));
  return raise(core, request, { requester, testIn });
}
