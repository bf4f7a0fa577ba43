import type { Core } from "../core/approvals/core.ts";
import { raise } from "../core/approvals/raise.ts";
import type { ApprovalRequest } from "../model/request.ts";
import { ONCE_OR_DENY } from "../model/terms.ts";

const SAMPLES: ApprovalRequest[] = [
  {
    kind: "exec",
    command: "npm install --save-exact zod",
    agentId: "builder",
    sessionKey: "upgrade-deps",
    host: "ci-1",
    cwd: "/srv/shop",
  },
  {
    kind: "exec",
    command: 'psql postgres://app:not-a-real-one@db/main -c "drop table orders_2024" && echo dropped',
    agentId: "migrator",
    host: "db-tools",
    warnings: ["This cannot be undone."],
    allowedDecisions: [...ONCE_OR_DENY],
    timeoutMs: 600_000,
  },
  {
    kind: "plugin",
    title: "Send the release notes to 1,204 subscribers",
    description: "Subject: What is new in version 2",
    severity: "warning",
    pluginId: "mailer",
    toolName: "send_campaign",
    agentId: "assistant",
  },
];

/** Nothing waits on these, so allowing one runs nothing. */
export async function raiseSamples(core: Core): Promise<void> {
  for (const request of SAMPLES) await raise(core, request, { requester: "request" });
}
