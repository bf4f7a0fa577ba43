import { z } from "zod";
import { describeFinding } from "../../base/finding.ts";
import { type Account, type Config, directTo, parseTarget } from "../../config/config.ts";
import { askToTryNow } from "../../connections/retry.ts";
import type { Core } from "../../core/approvals/core.ts";
import { recordOf } from "../../core/approvals/record.ts";
import { raiseTestCard } from "../../core/approvals/test-card.ts";
import type { ApprovalRecord } from "../../model/api.ts";
import { accountKey, addressKey, type Target } from "../../model/target.ts";
import type { Caller } from "../auth.ts";
import type { ServerContext } from "../context.ts";
import { parseInput, Refusal } from "../problems.ts";
import type { ChannelsView } from "./protocol.ts";

const TEST_CARD_MS = 300_000;

const testCardInput = z.strictObject({ account: z.string(), to: z.string().trim().max(4096).default("") });

const tryNowInput = z.strictObject({ name: z.string(), at: z.string() });

/** Each exec approver's private chat, and each forwarding target. */
function defaultTargets({ approvals }: Config, account: Account): Target[] {
  const targets = [
    ...account.approvers.exec.ids.map((id) => directTo(account, id)),
    ...[...approvals.exec.targets, ...approvals.plugin.targets].filter((target) => accountKey(target) === account.key),
  ];
  return [...new Map(targets.map((target) => [addressKey(target), target])).values()];
}

export function channelsView({ core: { config }, replicas }: ServerContext): ChannelsView {
  const connections = replicas.connections.map((connection) => {
    const account = config.accounts.find(({ key }) => key === connection.name);
    if (!account) return { ...connection, title: "Gateway" };
    const { adapter, approvers } = account;
    return {
      ...connection,
      title: adapter.title,
      account: {
        addressForm: adapter.forms.address,
        approvers: { exec: approvers.exec, plugin: approvers.plugin },
        defaultAddresses: [...new Set(defaultTargets(config, account).map(({ to }) => to))],
      },
    };
  });
  return { failedReloads: replicas.failedReloads, connections, warnings: config.warnings.map(describeFinding) };
}

/** `at` is the time of the next try as the page showed it. If it has changed, that try has been made, so this does nothing. */
export async function tryNow({ core, replicas, log }: ServerContext, caller: Caller, body: unknown): Promise<void> {
  const { name, at } = parseInput(tryNowInput, body);
  const connection = replicas.connections.find((each) => each.name === name);
  if (!connection) throw new Refusal(404, "unknown", "No account or gateway has that name");
  const { nextTry } = connection;
  if (nextTry?.mustWait) throw new Refusal(429, "rate-limited", `The next try must wait until ${nextTry.at}`);
  if (nextTry?.at !== at) return;
  log.info(`token:${caller.name} asked ${name} to connect now`);
  await askToTryNow(core.store, name, nextTry);
}

export async function sendTestCard(core: Core, caller: Caller, body: unknown): Promise<ApprovalRecord> {
  const { account: name, to } = parseInput(testCardInput, body);
  const account = core.config.accounts.find(({ key }) => key === name);
  if (!account) throw new Refusal(404, "unknown", "No account has that name");

  const targets = to ? [parseTarget(account, to) ?? []].flat() : defaultTargets(core.config, account);
  if (targets.length === 0) {
    const cause = to ? `That is not a ${account.adapter.title} address` : "This account has no approver or target";
    throw new Refusal(400, "invalid", `${cause}. Give ${account.adapter.forms.address}`);
  }
  const card = { from: "the console", requester: caller.name, targets, timeoutMs: TEST_CARD_MS };
  const result = await raiseTestCard(core, card);
  if (result.type !== "raised") throw new Refusal(429, result.type, "Too many approvals are pending");
  return recordOf(result.approval, result.deliveries);
}
