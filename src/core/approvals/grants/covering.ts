import type { Rule } from "../../../config/config.ts";
import type { Approval, FinalAnswer } from "../../../model/approval.ts";
import { type Grant, grantRef, type TimedOffer } from "../../../model/grant.ts";
import { isQuestion } from "../../../model/question.ts";
import { cover, offersFor } from "../../../policy/grants/cover.ts";
import { enclosingFolders } from "../../../policy/grants/folders.ts";
import type { Need } from "../../../policy/grants/need.ts";
import { findGrants, type GrantKey, updateGrant } from "../../../store/grants.ts";
import type { Transaction } from "../../../store/transaction.ts";
import { audienceOf, couldAnswer, whyLapsed } from "../../access/givers.ts";
import type { Core } from "../core.ts";
import { grantDetail, requesterOf } from "./lifecycle.ts";

/** A rule that takes Always away wants each request answered, as one with a quorum does. */
function wantsEachAnswered({ quorum, decisions }: Rule): boolean {
  return quorum > 1 || decisions?.includes("allow-always") === false;
}

/** Whether one person's earlier answer may stand in for an allow. */
function takesStandingAllow(core: Core, approval: Approval, need: Need, rule: Rule | undefined): boolean {
  return (
    need.answerableBy !== "person" &&
    (need.sessionKey ?? need.project) !== undefined &&
    !approval.isTest &&
    !isQuestion(approval.request) &&
    approval.offered.includes("allow-once") &&
    !(rule && wantsEachAnswered(rule)) &&
    !core.isOnDenyOrAskList(approval.request, need.parts)
  );
}

function keysOf(approval: Approval, { agentId, sessionKey, project, answerableBy }: Need): GrantKey[] {
  const holder = { requester: requesterOf(approval), agentId };
  const folders = project === undefined || answerableBy !== "grant" ? [] : enclosingFolders(project);
  return [
    ...(sessionKey === undefined ? [] : [{ ...holder, scope: "session", within: sessionKey } as const]),
    ...folders.map((within) => ({ ...holder, scope: "project", within }) as const),
  ];
}

/** The grants that allow it. A grant reaches no further than its giver, so they must be able to answer it themselves. */
function allowing({ config }: Core, approval: Approval, need: Need, found: Grant[]): Grant[] {
  if (found.length === 0) return [];
  const audience = audienceOf(config, approval);
  const usable = found.filter((grant) =>
    couldAnswer(config, grant.givenBy, approval.kind, audience, grant.audience.origin),
  );
  return cover(need, usable) ?? usable.filter(({ type }) => type === "allow-all" && !need.strictHost);
}

/** What grants mean for a request that is opening: those that answer it, or else those that its card offers. */
export async function consultGrants(
  core: Core,
  tx: Transaction,
  approval: Approval,
  need: Need,
  rule: Rule | undefined,
): Promise<{ answering: Grant[]; offers: TimedOffer[] }> {
  const { config } = core;
  const stored = approval.expiresAt > tx.now ? await findGrants(tx.db, keysOf(approval, need), tx.now) : [];
  // The store may have been unavailable when the config changed, or another replica may still have the old one.
  const found = stored.filter((grant) => !whyLapsed(config, grant));
  const denying = found.filter(({ type }) => type === "deny-all");
  if (denying.length > 0 || !takesStandingAllow(core, approval, need, rule)) return { answering: denying, offers: [] };

  const answering = allowing(core, approval, need, found);
  const offers = answering.length === 0 && config.grants.enabled ? offersFor(need) : [];
  return { answering, offers: offers.map((offer) => ({ ...offer, lastsMs: config.grants[offer.id] })) };
}

/** Counts a use of each grant, and gives the answer that they stand for. */
export async function useGrants(
  tx: Transaction,
  approval: Approval,
  first: Grant,
  others: Grant[],
): Promise<FinalAnswer> {
  const grants = [first, ...others];
  for (const grant of grants) {
    await updateGrant(tx.db, { ...grant, uses: grant.uses + 1, lastUsedAt: tx.now });
    const detail = { shortId: approval.shortId, kind: approval.kind, ...grantDetail(grant) };
    tx.audit({ type: "grant-used", approvalId: approval.id, detail });
  }
  const answer = { actor: first.givenBy, coveredBy: grants.map(grantRef) };
  return first.type === "deny-all"
    ? { ...answer, decision: "deny", reason: "An owner has denied all that this session asks" }
    : { ...answer, decision: "allow-once", reason: null };
}
