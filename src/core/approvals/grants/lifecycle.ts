import { mask } from "../../../base/mask.ts";
import type { Config } from "../../../config/config.ts";
import { type Actor, identityOf } from "../../../model/actor.ts";
import type { Approval } from "../../../model/approval.ts";
import type { Coverage, Grant, TimedOffer } from "../../../model/grant.ts";
import { accountKey } from "../../../model/target.ts";
import { allows, isSameSubject } from "../../../policy/grants/cover.ts";
import { deleteGrant, expiredGrants, findGrants, getGrant, insertGrant, listGrants } from "../../../store/grants.ts";
import type { Store } from "../../../store/store.ts";
import type { Transaction } from "../../../store/transaction.ts";
import { audienceOf, whyLapsed } from "../../access/givers.ts";
import { whoAndWhere } from "../changes.ts";
import { newShortId } from "../short-id.ts";

/** Shorter than a request's id, so that one is never taken for the other. */
const ID_LENGTH = 6;

export function requesterOf({ source, requester }: Pick<Approval, "source" | "requester">): string {
  return source ? `source:${source.name}` : `token:${requester}`;
}

/** How the audit log names a grant. */
export function grantDetail({ id, label, givenBy }: Grant): Record<string, unknown> {
  return { grant: id, label: mask(label), givenBy: identityOf(givenBy) };
}

export async function endGrant(tx: Transaction, grant: Grant, why: string, by?: Actor): Promise<void> {
  await deleteGrant(tx.db, grant.id);
  const detail = { ...grantDetail(grant), why, uses: grant.uses };
  tx.audit({ type: "grant-ended", approvalId: grant.approvalId, ...(by && whoAndWhere(by)), detail });
}

/** A session has one override. And a grant that was given twice must not outlive the revoking of one copy. */
function replaces(newer: Grant, older: Grant): boolean {
  if (newer.type !== "allow" || older.type !== "allow") return newer.type !== "allow" && older.type !== "allow";
  return (
    identityOf(newer.givenBy) === identityOf(older.givenBy) &&
    isSameSubject(newer, older) &&
    older.allows.every((each) => allows(newer, each))
  );
}

export interface Giving extends Pick<Grant, "type" | "givenBy">, Pick<TimedOffer, "label" | "lastsMs"> {
  coverage: Coverage;
}

/** Undefined if the config does not permit it, as when its giver was removed while a source confirmed the answer. */
export async function giveGrant(
  config: Config,
  tx: Transaction,
  approval: Approval,
  { type, givenBy, label, lastsMs, coverage }: Giving,
): Promise<Grant | undefined> {
  const audience = audienceOf(config, approval);
  // The giver may have been reached by an escalation.
  const ownAccount = givenBy.accountId === undefined ? [] : accountKey({ ...givenBy, accountId: givenBy.accountId });
  const grant: Grant = {
    ...coverage,
    id: await newShortId(ID_LENGTH, (id) => getGrant(tx.db, id)),
    type,
    label,
    requester: requesterOf(approval),
    givenBy,
    approvalId: approval.id,
    audience: { ...audience, accounts: [...new Set(audience.accounts.concat(ownAccount))] },
    createdAt: tx.now,
    expiresAt: tx.now + lastsMs,
    uses: 0,
    lastUsedAt: null,
  };
  if (whyLapsed(config, grant)) return undefined;

  for (const older of await findGrants(tx.db, [grant], tx.now))
    if (replaces(grant, older)) await endGrant(tx, older, `replaced by ${grant.id}`, givenBy);
  await insertGrant(tx.db, grant);
  const { scope, within, requester, expiresAt } = grant;
  tx.audit({
    type: "grant-given",
    approvalId: approval.id,
    ...whoAndWhere(givenBy),
    detail: {
      shortId: approval.shortId,
      ...grantDetail(grant),
      type,
      [scope]: mask(within),
      requester,
      until: new Date(expiresAt).toISOString(),
    },
  });
  return grant;
}

/** Ends the grants that this config does not permit, so that they stay ended if a later config would. */
export function endLapsedGrants(store: Store, config: Config): Promise<void> {
  return store.write(async (tx) => {
    for (const grant of await listGrants(tx.db, tx.now)) {
      const why = whyLapsed(config, grant);
      if (why) await endGrant(tx, grant, why);
    }
  });
}

/** An expired grant covers nothing even before this runs. This deletes it, and writes its audit row. */
export async function endExpiredGrants(store: Store): Promise<void> {
  if ((await expiredGrants(store.db, store.now())).length === 0) return;
  await store.write(async (tx) => {
    for (const grant of await expiredGrants(tx.db, tx.now)) await endGrant(tx, grant, "expired");
  });
}
