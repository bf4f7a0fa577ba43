import * as fc from "fast-check";
import { expect, test } from "vitest";
import { decide } from "../../src/core/approvals/decide.ts";
import { endExpiredGrants, endLapsedGrants } from "../../src/core/approvals/grants/lifecycle.ts";
import { revoke, revokeAll } from "../../src/core/approvals/grants/manage.ts";
import { overrideSession } from "../../src/core/approvals/grants/override.ts";
import { raise } from "../../src/core/approvals/raise.ts";
import { RefusalLog } from "../../src/core/audit/refusals.ts";
import { verifyAudit } from "../../src/core/audit/verify.ts";
import { configure } from "../../src/platforms.ts";
import { auditPages } from "../../src/store/audit.ts";
import { listGrants } from "../../src/store/grants.ts";
import { openStore, placeOf } from "../store/opened.ts";
import { DAY, HOUR, MINUTE } from "./scene.ts";

const OWNER = "1";
const LASTS = { session: 8 * HOUR, project: 30 * DAY, "allow-all": 30 * MINUTE, "deny-all": 8 * HOUR };

const mostly = (usual, ...others) => fc.constantFrom(usual, usual, usual, usual, ...others);
const person = mostly(OWNER, "2", "2", "3");
const request = fc.record({
  requester: mostly("laptop", "ci"),
  sessionKey: mostly("s1", "s2"),
  cwd: mostly("/srv/shop", "/srv/bank"),
  parts: mostly(["go test"], ["go vet"], ["go test", "go vet"], ["go test", "git push"]),
});
const stepOf = (type, weight, fields) => ({ weight, arbitrary: fc.record({ type: fc.constant(type), ...fields }) });
const step = fc.oneof(
  stepOf("ask", 10, { request, by: person, scope: fc.constantFrom("session", "project", undefined) }),
  stepOf("override", 2, { by: person, to: fc.constantFrom("allow-all", "deny-all", "off") }),
  stepOf("revoke", 2, { by: person, which: fc.nat(3) }),
  stepOf("revokeAll", 1, { by: person }),
  stepOf("reload", 2, { approvers: mostly(["1", "2"], ["1"], ["2"]), trustSessions: mostly(true, false) }),
  stepOf("wait", 3, { ms: fc.constantFrom(30 * MINUTE - 1, 1, 8 * HOUR, 30 * DAY), sweeps: fc.boolean() }),
);

function configOf({ approvers, trustSessions }) {
  const content = {
    channels: { telegram: { botToken: "1:unused", execApprovals: { approvers } } },
    commands: { ownerAllowFrom: [`telegram:${OWNER}`] },
    grants: { trustSessions },
  };
  return configure({ path: "model", content }, {});
}

const reaches = (grant, { requester, sessionKey, cwd }) =>
  grant.request.requester === requester &&
  (grant.kind === "project" ? grant.request.cwd === cwd : grant.request.sessionKey === sessionKey);
const isOverride = ({ kind }) => kind.endsWith("-all");

/** What the manual promises, written apart from the product. */
function expectedOpening(grants, request) {
  const reaching = grants.filter((grant) => reaches(grant, request));
  if (reaching.some(({ kind }) => kind === "deny-all")) return "denied";
  const named = reaching.filter((grant) => !isOverride(grant)).flatMap((grant) => grant.request.parts);
  if (request.parts.every((part) => named.includes(part))) return "allowed by grants";
  return reaching.some(isOverride) ? "allowed by an override" : "pending";
}

async function play(steps, openings) {
  let now = 1_000_000;
  let setting = { approvers: ["1", "2"], trustSessions: true };
  let grants = [];
  let last = null;
  const store = await openStore(placeOf(), () => now);
  const core = {
    store,
    config: await configOf(setting),
    refusals: new RefusalLog(),
    hasOperator: () => true,
    isOnDenyOrAskList: () => false,
  };
  const answerer = (id) => ({
    via: "command",
    account: core.config.accounts[0],
    sender: { id, human: true },
    conversation: { id, direct: true },
  });
  const mayAnswer = (id) => setting.approvers.includes(id);
  const drop = (ends) => (grants = grants.filter((grant) => !ends(grant)));
  const add = (grant) => grants.push({ ...grant, until: now + LASTS[grant.kind] });

  const actions = {
    async ask({ request, by, scope }) {
      const { requester, sessionKey, cwd, parts } = request;
      const command = parts.join(" && ");
      const { approval } = await raise(core, { kind: "exec", command, sessionKey, cwd }, { requester });
      last = { request, id: approval.id };
      const expected = expectedOpening(grants, request);
      expect(approval.outcome?.status ?? "pending").toBe(expected.split(" ")[0]);
      openings.add(expected);
      if (!scope || expected !== "pending") return;

      const result = await decide(core, { id: approval.id, decision: "allow-once", grant: scope, by: answerer(by) });
      const gives = mayAnswer(by) && !parts.includes("git push");
      expect(result.type === "decided").toBe(gives);
      if (!gives) return;
      const isNarrower = (old) => old.request.parts.every((part) => parts.includes(part));
      drop((old) => old.kind === scope && old.by === by && reaches(old, request) && isNarrower(old));
      add({ id: result.approval.granted.id, kind: scope, by, request });
    },
    async override({ by, to }) {
      if (!last) return;
      const result = await overrideSession(core, { id: last.id, to }, answerer(by));
      if (by !== OWNER || !mayAnswer(by) || (to === "allow-all" && !setting.trustSessions)) return;
      drop((old) => isOverride(old) && reaches(old, last.request));
      if (to !== "off") add({ id: result.grant.id, kind: to, by, request: last.request });
    },
    async revoke({ by, which }) {
      const grant = grants[which % grants.length];
      if (!grant) return;
      await revoke(core, grant.id, answerer(by));
      if (mayAnswer(by) && (grant.kind !== "deny-all" || by === OWNER)) drop((each) => each === grant);
    },
    async revokeAll({ by }) {
      await revokeAll(core, answerer(by));
      if (mayAnswer(by)) drop(({ kind }) => kind !== "deny-all");
    },
    async reload(next) {
      [setting, core.config] = [next, await configOf(next)];
      await endLapsedGrants(store, core.config);
      drop(({ by, kind }) => !mayAnswer(by) || (kind === "allow-all" && !next.trustSessions));
    },
    async wait({ ms, sweeps }) {
      now += ms;
      if (sweeps) await endExpiredGrants(store);
      drop(({ until }) => until <= now);
    },
  };

  const ids = (list) => list.map(({ id }) => id).sort();
  for (const each of [...steps, { type: "wait", ms: LASTS.project, sweeps: true }]) {
    await actions[each.type](each);
    expect(ids(await listGrants(store.db, now))).toEqual(ids(grants));
  }
  const named = async (type) =>
    (await Array.fromAsync(auditPages(store.db, { types: [type] })))
      .flat()
      .map(({ detail }) => JSON.parse(detail).grant)
      .sort();
  expect(await named("grant-ended")).toEqual(await named("grant-given"));
  expect(await verifyAudit(store.db)).toMatchObject({ intact: true });
}

test("over answers, overrides, revoking, reloads and time, only the grants in force answer, and each ends once", async () => {
  const openings = new Set();
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 20, maxLength: 40 }), (steps) => play(steps, openings)),
    { seed: 13, numRuns: 25 },
  );
  // Each way to open was reached, so the property was not idle.
  expect(openings.size).toBe(4);
});
