import { z } from "zod";
import { execDefaults, withExecDefaults } from "../../agents/exec-defaults.ts";
import type { Config } from "../../config/config.ts";
import { explain } from "../../core/access/explain.ts";
import { describedHost } from "../../core/routing/hosts.ts";
import type { ApprovalRequest } from "../../model/request.ts";
import { TEXT_BYTES } from "../../model/request-schema.ts";
import { KINDS, SEVERITIES } from "../../model/terms.ts";
import { parseInput } from "../problems.ts";
import type { RouteView, RuleView } from "./protocol.ts";

const line = z.string().trim().max(4096).optional();

/** The Routing page's form: the fields of a request that routing uses. */
const sampleInput = z.strictObject({
  kind: z.enum(KINDS),
  command: z.string().max(TEXT_BYTES).default(""),
  host: line,
  node: line,
  toolName: line,
  severity: z.enum(SEVERITIES).optional(),
  agentId: line,
  sessionKey: line,
  account: line,
  to: line,
  threadId: line,
});

export function explainSample(config: Config, body: unknown): RouteView {
  const { kind, command, host, node, toolName, severity, agentId, sessionKey, ...chat } = parseInput(sampleInput, body);
  const account = config.accounts.find(({ key }) => key === chat.account);
  const origin = account && {
    channel: account.channel,
    accountId: account.id,
    to: chat.to ?? "",
    threadId: chat.threadId,
  };
  const context = { agentId, sessionKey, origin };
  const request: ApprovalRequest =
    kind === "exec"
      ? { kind, command, ...describedHost(host, node), ...context }
      : { kind, title: "", toolName, severity, ...context };
  return { ...explain(config, withExecDefaults(request)), defaults: execDefaults(sessionKey) };
}

export function ruleViews({ rules }: Config): RuleView[] {
  return rules.map(({ name, quorum, approvers, decisions, match: { command, ...lists } }) => ({
    name,
    quorum,
    approvers,
    decisions,
    match: Object.entries({ command: command && [command.source], ...lists }).flatMap(
      ([key, values]): RuleView["match"] => (values ? [[key, values]] : []),
    ),
  }));
}
