import { safeLine } from "../../../base/safe-line.ts";
import type { Config } from "../../../config/config.ts";
import { type Actor, identityOf } from "../../../model/actor.ts";
import type { Grant } from "../../../model/grant.ts";
import { KINDS } from "../../../model/terms.ts";
import { listGrants } from "../../../store/grants.ts";
import type { Db } from "../../../store/tables.ts";
import { hasScope } from "../../access/approvers.ts";
import { couldAnswer, isOwner } from "../../access/givers.ts";
import { whoAndWhere } from "../changes.ts";
import type { Core } from "../core.ts";
import { type Answerer, actorOf } from "../decide.ts";
import { endGrant } from "./lifecycle.ts";

function isVisible(config: Config, who: Actor, { type, kind, audience, givenBy }: Grant): boolean {
  if (who.channel === "token" || identityOf(who) === identityOf(givenBy)) return true;
  return (type === "allow" ? [kind] : KINDS).some((each) => couldAnswer(config, who, each, audience));
}

/** The grants in force, newest first. In a chat, only a person's own and those on requests that they may answer. */
export async function grantsFor({ config, store }: Core, by: Answerer, db: Db = store.db): Promise<Grant[]> {
  const who = actorOf(by);
  return (await listGrants(db, store.now())).filter((grant) => isVisible(config, who, grant));
}

export type Revocation = { type: "revoked"; grant: Grant } | { type: "unknown" | "owners-only" };

/** Ending a `deny-all` lets more run, so only an owner or an admin token may. */
export function revoke(core: Core, id: string, by: Answerer): Promise<Revocation> {
  const actor = actorOf(by);
  return core.store.write(async (tx): Promise<Revocation> => {
    const grant = (await grantsFor(core, by, tx.db)).find((each) => each.id === id.toLowerCase());
    if (!grant) return { type: "unknown" };
    if (grant.type === "deny-all" && !("scopes" in by ? hasScope(by.scopes, "admin") : isOwner(core.config, actor))) {
      core.refusals.record(tx, { ...whoAndWhere(actor), detail: { why: "owners-only", id: safeLine(id, 140) } });
      return { type: "owners-only" };
    }
    await endGrant(tx, grant, "revoked", actor);
    return { type: "revoked", grant };
  });
}

/** People do this to make an agent stop, so a session that is denied stays denied. */
export function revokeAll(core: Core, by: Answerer): Promise<Grant[]> {
  return core.store.write(async (tx) => {
    const grants = (await grantsFor(core, by, tx.db)).filter(({ type }) => type !== "deny-all");
    for (const grant of grants) await endGrant(tx, grant, "revoked", actorOf(by));
    return grants;
  });
}
