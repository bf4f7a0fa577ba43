import type { Target } from "../model/target.ts";
import type { Kind } from "../model/terms.ts";
import { type Account, cardDelayAt, type Forwarding, findAccount, parseTarget } from "./config.ts";
import { type Diagnostics, suggest } from "./diagnostics.ts";
import type { Sections, WrittenTarget } from "./schema.ts";

export interface TargetContext {
  diagnostics: Diagnostics;
  accounts: Account[];
  /** Each channel as written, to tell one that is missing from one that is switched off or wrong. */
  channels: Sections["channels"];
}

function accountOf(target: WrittenTarget, key: string, context: TargetContext): Account | undefined {
  const { diagnostics, accounts, channels } = context;
  const account = findAccount(accounts, target.channel, target.accountId);
  if (account) return account;

  const channel = channels[target.channel];
  if (!channel) {
    return diagnostics.error(
      `${key}.channel`,
      `no such channel is configured; ${suggest(target.channel, Object.keys(channels))}`,
    );
  }
  const ids = Object.keys(channel.accounts ?? { default: {} });
  if (target.accountId !== undefined && !ids.includes(target.accountId)) {
    return diagnostics.error(`${key}.accountId`, `unknown account; ${suggest(target.accountId, ids)}`);
  }
  return diagnostics.warn(
    key,
    "its account is switched off, so nothing goes there; enable the account or drop the target",
  );
}

export function readTargets(written: WrittenTarget[], key: string, kinds: Kind[], context: TargetContext): Target[] {
  return written.flatMap((entry, index) => {
    const at = `${key}[${index}]`;
    const account = accountOf(entry, at, context);
    if (!account) return [];

    const target = parseTarget(account, entry.to, entry.threadId);
    if (!target) {
      const { title, forms } = account.adapter;
      const what = entry.threadId === undefined ? "address" : "address and thread";
      context.diagnostics.error(`${at}.to`, `this is not a ${title} ${what}; use ${forms.address}`);
      return [];
    }
    const lists = kinds.map((kind) => account.approvers[kind]);
    if (lists.every(({ ids }) => ids.length === 0)) {
      context.diagnostics.warn(at, `nobody could answer there; add approvers to ${lists[0]?.key}`);
    }
    return target;
  });
}

export function readForwarding(kind: Kind, written: Sections["approvals"][Kind], context: TargetContext): Forwarding {
  const key = `approvals.${kind}`;
  const { enabled, mode, targets } = written;
  if (enabled && mode === "session" && targets.length > 0) {
    context.diagnostics.warn(`${key}.mode`, '"session" ignores the targets; set it to "targets" or "both"');
  }
  if (enabled && mode === "targets" && targets.length === 0) {
    context.diagnostics.warn(`${key}.targets`, 'mode is "targets" and there are none; add one');
  }
  return {
    ...written,
    delay: cardDelayAt(`${key}.delay`, written.delay),
    targets: readTargets(targets, `${key}.targets`, [kind], context),
  };
}
