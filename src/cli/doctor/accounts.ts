import { ChannelError } from "../../channel/index.ts";
import { type Account, type Config, directTo } from "../../config/config.ts";
import { accountKey, addressKey, describeTarget, type Target } from "../../model/target.ts";
import { KINDS } from "../../model/terms.ts";
import { type Finding, fromError, type Level, ok } from "./finding.ts";
import { type ProbeContext, probeAccount, webhookRoute } from "./probe.ts";
import { fixedTargets } from "./routing.ts";

/** For each account, so that a long list of approvers does not run into the platform's rate limit. */
const CALLS_AT_ONCE = 4;

/**
 * An approver who gets no cards in private needs that chat only for replies, so an unreachable one is only a warning.
 */
function placesOf(config: Config, account: Account): { target: Target; level: Level }[] {
  const carded = [
    ...KINDS.flatMap((kind) => fixedTargets(config, kind)),
    ...config.rules.flatMap(({ escalate }) => escalate.flatMap(({ targets }) => targets)),
  ].filter((target) => accountKey(target) === account.key);
  const approvers = KINDS.flatMap((kind) => account.approvers[kind].ids).map((id) => directTo(account, id));
  const distinct = new Map([...approvers, ...carded].map((target) => [addressKey(target), target]));
  return [...distinct.values()].map((target) => ({ target, level: carded.includes(target) ? "failure" : "warning" }));
}

/** The credentials, then each chat that the account must be able to write to. */
export async function checkAccount(config: Config, account: Account, context: ProbeContext): Promise<Finding[]> {
  const bot = await probeAccount(account, context);
  if (bot instanceof ChannelError) return [fromError("failure", account.key, bot)];

  const webhook = bot.takesWebhooks
    ? `; the platform must call ${config.server.publicUrl ?? "https://<your host>"}${webhookRoute(account)}`
    : "";
  const findings = [ok(account.key, bot.name ? `signed in as ${bot.name}${webhook}` : "has no credentials to check")];
  for (const warning of await bot.warnings()) findings.push(fromError("warning", account.key, warning));
  const { reach } = bot;
  if (!reach) return findings;

  const first = findings.length;
  const waiting = placesOf(config, account).entries();
  const work = async (): Promise<void> => {
    for (const [index, { target, level }] of waiting) {
      const subject = describeTarget(target);
      const error = await reach(target.address);
      findings[first + index] = error ? fromError(level, subject, error) : ok(subject, "can be reached");
    }
  };
  await Promise.all(Array.from({ length: CALLS_AT_ONCE }, work));
  return findings;
}
