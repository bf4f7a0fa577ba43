import { type Account, type Config, directTo } from "../../config/config.ts";
import { route } from "../../core/routing/route.ts";
import type { ApprovalRequest } from "../../model/request.ts";
import { accountKey, describeTarget, type Target } from "../../model/target.ts";
import { KINDS, type Kind } from "../../model/terms.ts";
import { type Finding, ok, problem } from "./finding.ts";

/** A request with no origin chat, as the CLI and the hooks raise. */
export function sampleRequest(kind: Kind, context: { agentId?: string; sessionKey?: string } = {}): ApprovalRequest {
  return kind === "exec" ? { kind, command: "", ...context } : { kind, title: "", ...context };
}

/** Every chat that the config itself names for this kind, whatever the filters. */
export function fixedTargets({ approvals, accounts }: Config, kind: Kind): Target[] {
  const { enabled, mode, targets } = approvals[kind];
  return [
    ...(enabled && mode !== "session" ? targets : []),
    ...accounts
      .filter(({ native }) => native?.enabled && native.target !== "channel")
      .flatMap((account) => account.approvers[kind].ids.map((id) => directTo(account, id))),
  ];
}

function followsOrigin({ approvals, accounts }: Config, kind: Kind): boolean {
  return (
    (approvals[kind].enabled && approvals[kind].mode !== "targets") ||
    accounts.some(({ native, approvers }) => native?.enabled && native.target !== "dm" && approvers[kind].ids[0])
  );
}

const isRouted = (config: Config, kind: Kind): boolean =>
  fixedTargets(config, kind).length > 0 || followsOrigin(config, kind);

function checkKind(config: Config, kind: Kind): Finding {
  const subject = `${kind} requests`;
  const { destinations, excluded } = route(config, sampleRequest(kind));
  if (destinations.length > 0) return ok(subject, `go to ${destinations.map(describeTarget).join(", ")}`);

  const why = excluded.map(({ key, why }) => `${key}: ${why}`).join("; ");
  const add = `list approvers and turn on a channel's execApprovals, or add a target under approvals.${kind}`;
  if (!isRouted(config, kind)) {
    // Forwarding only one kind can be a choice.
    const level = KINDS.some((other) => isRouted(config, other)) ? "warning" : "failure";
    return problem(level, subject, `are routed nowhere (${why})`, add);
  }
  if (fixedTargets(config, kind).length === 0) {
    return problem(
      "warning",
      subject,
      "go only to the chat where they began; requests from the CLI and hooks have no such chat",
      add,
    );
  }
  const mend = "if that is not meant, widen the filter; countersign route --agent NAME tries one";
  return problem("warning", subject, `go nowhere unless they pass a filter (${why})`, mend);
}

function checkApprovers(config: Config, account: Account): Finding[] {
  const { key, approvers } = account;
  if (Object.values(approvers).every(({ ids }) => ids.length === 0)) {
    const mend = account.adapter.secretIds
      ? `run countersign init --add --channel ${account.channel}`
      : `send the bot ${account.adapter.commandPrefixes[0]}whoami, and list the id in ${approvers.exec.key}`;
    return [problem("warning", key, "it has no approver, so nobody can answer through it", mend)];
  }
  return KINDS.flatMap((kind) => fixedTargets(config, kind).map((target) => ({ kind, target })))
    .filter(({ target }) => accountKey(target) === key && target.address.type === "user")
    .filter(({ kind, target }) => !approvers[kind].ids.includes(target.address.id))
    .map(({ kind, target }) =>
      problem(
        "warning",
        describeTarget(target),
        `this person gets ${kind} cards in private, and may not answer them`,
        `add their id to ${approvers[kind].key}, or drop the target`,
      ),
    );
}

export function checkRouting(config: Config): Finding[] {
  return [
    ...KINDS.map((kind) => checkKind(config, kind)),
    ...config.accounts.flatMap((account) => checkApprovers(config, account)),
  ];
}
