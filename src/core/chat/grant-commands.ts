import { formatDuration } from "../../base/duration.ts";
import { safeLine } from "../../base/safe-line.ts";
import type { Adapter, Block, Reply } from "../../channel/index.ts";
import type { Config } from "../../config/config.ts";
import { isOpen } from "../../model/approval.ts";
import type { Grant } from "../../model/grant.ts";
import type { Core } from "../approvals/core.ts";
import type { ChatAnswerer } from "../approvals/decide.ts";
import { grantsFor, revoke, revokeAll } from "../approvals/grants/manage.ts";
import { type OverrideResult, overrideSession } from "../approvals/grants/override.ts";
import { field, text } from "../cards/blocks.ts";
import { describeActor } from "../cards/wording.ts";
import type { GrantCommand } from "./command.ts";
import { fitList, reply, replyTo } from "./replies.ts";

const LISTED = 25;

const USAGE = {
  revoke: ["revoke <grant id>", "revoke all"],
  override: [
    "exec <id> security=full ask=off [30m]",
    "exec <id> security=deny [30m]",
    "exec <id> off",
    "elevated <id> full [30m]",
  ],
};

function entry(grant: Grant, now: number): Block[] {
  const { id, label, scope, within, agentId, host, requester, givenBy, uses, lastUsedAt, expiresAt } = grant;
  const last = lastUsedAt === null ? "" : `, last ${formatDuration(now - lastUsedAt)} ago`;
  return [
    { type: "heading", text: `${id}, ${formatDuration(expiresAt - now)} left` },
    field("Grant", safeLine(label, 400)),
    field(scope === "session" ? "Session" : "Project", safeLine(within, 200)),
    field("For", safeLine([agentId, host && `on ${host}`, `(${requester})`].filter(Boolean).join(" "), 200)),
    field("Given by", describeActor(givenBy)),
    field("Uses", `${uses}${last}`),
  ];
}

function grantList(grants: Grant[], adapter: Adapter, now: number): Reply {
  if (grants.length === 0) return reply(text("No grants are in force."));
  const entries = grants.slice(0, LISTED).map((grant) => entry(grant, now));
  return fitList(entries, adapter, (shown) => [
    ...(shown < grants.length ? [text(`${grants.length - shown} more are listed in the console.`)] : []),
    text(`To end one, type ${adapter.commandPrefixes[0]}revoke and its id, or all.`),
  ]);
}

function overrideBlocks(result: OverrideResult, config: Config, prefix: string, now: number): readonly Block[] {
  switch (result.type) {
    case "set": {
      const { grant, approval } = result;
      const time = formatDuration(grant.expiresAt - grant.createdAt);
      const effect =
        grant.type === "allow-all"
          ? "allowed with no card, even a push or a deletion, unless a list, a rule or its host requires one"
          : "denied";
      return [
        text(`For ${time}, what this session asks is ${effect}. To end that, type ${prefix}revoke ${grant.id}`),
        field("Session", safeLine(grant.within, 200)),
        ...(isOpen(approval, now) ? [text(`${approval.shortId} was asked earlier, so it still needs an answer.`)] : []),
      ];
    }
    case "ended":
      return [text(result.grants.length > 0 ? "That session's override has ended." : "That session has no override.")];
    case "owners-only":
      return [text("Only an owner may do that (commands.ownerAllowFrom).")];
    case "disabled":
      return [text("Trusting a whole session is turned off. To turn it on, set grants.trustSessions in the config.")];
    case "too-long":
      return [text(`An override lasts at most ${formatDuration(config.grants.session)} (grants.session).`)];
    case "no-session":
      return [text("That request names no session, so there is nothing to override.")];
    case "ambiguous":
      return replyTo(result).blocks;
    case "unknown":
    case "forbidden":
      return replyTo({ type: result.type }).blocks;
  }
}

async function revokeBlocks(core: Core, id: string, by: ChatAnswerer): Promise<readonly Block[]> {
  if (id === "all") {
    const { length } = await revokeAll(core, by);
    const stillDenied = (await grantsFor(core, by)).some(({ type }) => type === "deny-all");
    const note = stillDenied ? " A session that is denied stays denied." : "";
    return [text(`Revoked ${length} ${length === 1 ? "grant" : "grants"}.${note}`)];
  }
  const result = await revoke(core, id, by);
  if (result.type === "revoked")
    return [text(`Revoked ${result.grant.id}.`), field("Grant", safeLine(result.grant.label, 400))];
  if (result.type === "owners-only") return [text("Only an owner may end a session's denial.")];
  return [text(`No grant in force has that id. ${by.account.adapter.commandPrefixes[0]}grants lists them.`)];
}

/** Carries out the command of someone on an approver list, and gives the reply. */
export async function runGrantCommand(core: Core, command: GrantCommand, by: ChatAnswerer): Promise<Reply> {
  const { adapter } = by.account;
  const [prefix = "/"] = adapter.commandPrefixes;
  switch (command.name) {
    case "grants":
      return grantList(await grantsFor(core, by), adapter, core.store.now());
    case "revoke":
      return reply(...(await revokeBlocks(core, command.id, by)));
    case "override": {
      const result = await overrideSession(core, command, by);
      return reply(...overrideBlocks(result, core.config, prefix, core.store.now()));
    }
    case "usage": {
      const withId = command.of === "override" ? ", with the id of any request of the session" : "";
      const forms = USAGE[command.of].map((form) => prefix + form).join("\n");
      return reply(text(`Nothing was changed. Type one of these${withId}:`), { type: "code", text: forms });
    }
  }
}
