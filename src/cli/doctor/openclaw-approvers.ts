import type { Adapter } from "../../channel/index.ts";
import { type Config, parseUserId } from "../../config/config.ts";
import { type Keys, keysAt, valueAt } from "../../config/keys.ts";
import { KINDS, type Kind } from "../../model/terms.ts";
import { type Finding, ok, problem } from "./finding.ts";
import { liveAccounts, type OpenClawConfig } from "./openclaw-config.ts";

// Who can answer through OpenClaw's own bots. Its approver lists are the ones that the adapters declare.

const APPROVERS = "execApprovals.approvers";
const OWNERS = "commands.ownerAllowFrom";
const TARGETS = "approvals.exec.targets";

/** For each of OpenClaw's channels that has `execApprovals`: an id that is well formed there, and is nobody's. */
const NOBODY: Readonly<Record<string, string>> = {
  telegram: "1",
  discord: "1",
  slack: "U00000000",
  matrix: "@nobody:nobody.invalid",
};
/** With no approver, these take no answer. Any other channel takes one from whoever may send it commands. */
const LISTS_ONLY = ["telegram", "discord", "qqbot"];

export const isNobody = (channel: string, entry: unknown): boolean => String(entry).trim() === NOBODY[channel];

const quietSetting = (channel: string): string =>
  `execApprovals: { enabled: true, approvers: ["${NOBODY[channel]}"], agentFilter: ["nobody"] }`;

interface Bot {
  openclaw: OpenClawConfig;
  channel: string;
  /** Undefined on a platform that Countersign does not have. */
  adapter: Adapter | undefined;
  key: string;
  keys: Keys;
}

/** Some ids, and the key of OpenClaw's config that names them. */
interface List {
  key: string;
  ids: string[];
}

function botsOf(openclaw: OpenClawConfig, adapters: readonly Adapter[]): Bot[] {
  return Object.keys(keysAt(openclaw.content, "channels"))
    .filter((channel) => !["defaults", "modelByChannel"].includes(channel))
    .flatMap((channel) => {
      const adapter = adapters.find(({ name }) => name === channel);
      return liveAccounts(openclaw, channel, adapter?.credentials).map((account) => ({
        openclaw,
        channel,
        adapter,
        ...account,
      }));
    });
}

const entriesAt = (keys: Keys, key: string): unknown[] => [valueAt(keys, key.split(".")) ?? []].flat();

/** Only what parses as an id is kept, so nothing else in the config can be printed. */
function idsIn(adapter: Adapter, entries: unknown[]): string[] {
  return entries.flatMap((entry) => {
    const text = String(entry).trim().replace(/^tg:/i, "telegram:");
    return isNobody(adapter.name, text) ? text : (parseUserId(adapter, text) ?? []);
  });
}

/** The first list that names an id. So the owners count only where an account has no approvers. */
function approversOf({ openclaw, adapter, keys }: Bot, kind: Kind): List | undefined {
  return adapter?.approvers[kind]
    .map((key) => ({ key, ids: idsIn(adapter, entriesAt(key === OWNERS ? openclaw.content : keys, key)) }))
    .find(({ ids }) => ids.length > 0);
}

/** Someone to whom OpenClaw forwards exec requests in private may answer them, whatever the approver list says. */
function recipientsOf({ openclaw, channel, adapter, key }: Bot): List {
  const { enabled, mode, targets } = keysAt(openclaw.content, "approvals", "exec");
  const accountId = key.split(".accounts.")[1] ?? "default";
  const addresses = (enabled && (mode === "targets" || mode === "both") ? [targets ?? []].flat() : [])
    .map((target) => keysAt(target))
    .filter((target) => String(target.channel).toLowerCase() === channel)
    .filter((target) => String(target.accountId ?? accountId).toLowerCase() === accountId.toLowerCase())
    .map(({ to }) => to);
  return { key: TARGETS, ids: adapter ? idsIn(adapter, addresses) : [] };
}

function ownersOn({ openclaw, channel }: Bot): string[] {
  return entriesAt(openclaw.content, OWNERS)
    .map(String)
    .filter((entry) => entry.toLowerCase().startsWith(`${channel}:`));
}

/** Each way to answer through this bot: who can, and how to stop that. */
function waysToAnswer(bot: Bot): { who: string; mend: string }[] {
  const { channel } = bot;
  const approvers = KINDS.map((kind) => approversOf(bot, kind));
  const lists = new Map([...approvers, recipientsOf(bot)].flatMap((list) => (list ? [[list.key, list.ids]] : [])));
  const named = [...lists].flatMap(([key, ids]) => {
    const people = ids.filter((id) => !isNobody(channel, id));
    if (people.length === 0) return [];
    const isReplaced = key === APPROVERS || key === OWNERS;
    return {
      who: `${people.join(", ")} (${key})`,
      mend: isReplaced ? `give it ${quietSetting(channel)}` : `keep in ${key} only those who may decide alone`,
    };
  });
  if (LISTS_ONLY.includes(channel) || approvers.every(Boolean)) return named;
  const owners = ownersOn(bot);
  const who = `whoever may send it commands${owners.length > 0 ? `, such as ${owners.join(", ")} (${OWNERS})` : ""}`;
  return [...named, { who, mend: "let only those who may decide alone send it commands, or switch it off" }];
}

function keepsRequests(bot: Bot): boolean {
  const isEnabled = keysAt(bot.keys, "execApprovals").enabled ?? bot.adapter?.nativeDelivery === "auto";
  return Boolean(isEnabled) && approversOf(bot, "exec") !== undefined;
}

/** The rules that an answer in OpenClaw would pass over, in words. Undefined if there is none. */
export function limitingRules({ rules }: Config): string | undefined {
  const names = rules
    .filter(({ approvers, quorum, decisions }) => approvers || decisions || quorum > 1)
    .map(({ name }) => name);
  return names.length > 0 ? `the rule${names.length > 1 ? "s" : ""} ${names.join(", ")}` : undefined;
}

/** `owner` says whose config this is, as in "OpenClaw's". */
export function checkOwnBots(
  config: Config,
  openclaw: OpenClawConfig,
  adapters: readonly Adapter[],
  owner: string,
): Finding[] {
  const rules = limitingRules(config);
  return botsOf(openclaw, adapters).flatMap((bot) => {
    const subject = `${owner} ${bot.key}`;
    const findings = waysToAnswer(bot).map(({ who, mend }) =>
      rules
        ? problem("warning", subject, `${who} can answer in OpenClaw, past ${rules}`, `in ${openclaw.path}, ${mend}`)
        : ok(subject, `${who} can answer in OpenClaw too`),
    );
    if (!Object.hasOwn(NOBODY, bot.channel) || keepsRequests(bot)) return findings;
    const cause = "a request from a turn that began there is cancelled when the turn ends, before anyone can answer";
    return [
      problem("warning", subject, cause, `in ${openclaw.path}, give it ${quietSetting(bot.channel)}`),
      ...findings,
    ];
  });
}
