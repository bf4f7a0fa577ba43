import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { comeBack, goAway } from "../../src/core/approvals/away.ts";
import { decide } from "../../src/core/approvals/decide.ts";
import { raise } from "../../src/core/approvals/raise.ts";
import { loadRecord } from "../../src/core/approvals/record.ts";
import { reportDeskAnswer, reportRun } from "../../src/core/approvals/reports.ts";
import { withdraw } from "../../src/core/approvals/requester.ts";
import { fireTimers } from "../../src/core/approvals/timers.ts";
import { RefusalLog } from "../../src/core/audit/refusals.ts";
import { verifyAudit } from "../../src/core/audit/verify.ts";
import { configure } from "../../src/platforms.ts";
import { countPending, getApproval } from "../../src/store/approvals.ts";
import { auditPages } from "../../src/store/audit.ts";
import { openDatabase } from "../../src/store/open.ts";
import { Store } from "../../src/store/store.ts";
import { scratchFolder } from "../rig.ts";

const DELAY_MS = 30_000;
const CHATS = ["-5", "1", "2"];
const AGENT = { channel: "token", id: "agent", via: "api" };
/** Whose cards each one's `away` lifts. `token:lead` and `telegram:1` are one person, and `token:desk` is nobody's. */
const LIFTS = { "token:desk": CHATS, "token:lead": ["-5", "1"], "telegram:1": ["-5", "1"], "telegram:2": ["-5", "2"] };

const content = {
  server: { tokens: ["desk", "lead"].map((name) => ({ name, token: name.padEnd(24, "x"), scopes: ["approvals"] })) },
  channels: { telegram: { botToken: "1:unused", delay: "30s", execApprovals: { approvers: ["1", "2"] } } },
  approvals: { exec: { enabled: true, mode: "targets", targets: [{ channel: "telegram", to: "-5" }] } },
  people: { lead: { ids: ["telegram:1", "token:lead"] }, oncall: { ids: ["telegram:2"] } },
  rules: [{ name: "two", match: { agent: "prod" }, quorum: 2 }],
};

const of = (type, fields = {}, weight = 1) => ({
  weight,
  arbitrary: fc.record({ type: fc.constant(type), ...fields }),
});
const which = fc.nat(1);
const who = fc.constantFrom(...Object.keys(LIFTS));
const step = fc.oneof(
  of("raise", { lifeMs: fc.constantFrom(20_000, 100_000), agentId: fc.constantFrom("main", "main", "prod") }, 4),
  of("answer", { which, decision: fc.constantFrom("allow-once", "deny") }, 2),
  of("desk", { which, allowed: fc.constantFrom(true, false, undefined) }),
  of(
    "run",
    {
      which,
      state: fc.constantFrom("running", "finished", "refused"),
      allowedIn: fc.constantFrom("terminal", undefined),
    },
    3,
  ),
  of("withdraw", { which }),
  of("wait", { ms: fc.constantFrom(1, 9999, 10_000, 29_999, DELAY_MS) }, 4),
  of("away", { who }),
  of("back", { who }),
  of("restart"),
);

function actorOf(identity) {
  const [channel, id] = identity.split(":");
  return channel === "token" ? { channel, id, via: "api" } : { channel, id, accountId: "default", via: "command" };
}

/** What the manual promises, written apart from the product. */
function expectedDespite({ status, run, desk, agentId }) {
  if (!run || run === "refused" || status === "allowed") return null;
  if (status === "denied" || desk?.allowed === false) return "deny";
  if (agentId === "prod") return "quorum";
  return status === "expired" ? "expiry" : desk ? null : "no-answer";
}

async function play(path, config, steps, reached) {
  let now = 1_000_000;
  const open = async () => new Store(await openDatabase(path, { serve: true }), () => now);
  const core = { store: await open(), config, refusals: new RefusalLog(), hasOperator: () => false };
  const requests = [];
  let away = [];
  const isLifted = (chat) => away.some((each) => LIFTS[each].includes(chat));
  const end = (request, status) => {
    if (request.status === "pending") Object.assign(request, { status, delayed: [] });
  };

  const actions = {
    async raise({ lifeMs, agentId }) {
      const request = { kind: "exec", command: "true", timeoutMs: lifeMs, agentId };
      const { approval } = await raise(core, request, { requester: "agent" });
      const times = { expiresAt: now + lifeMs, dueAt: now + Math.min(DELAY_MS, lifeMs / 2) };
      requests.push({
        approval,
        agentId,
        ...times,
        status: "pending",
        delayed: CHATS.filter((chat) => !isLifted(chat)),
      });
    },
    async answer({ decision }, request) {
      if (decision === "deny") end(request, "denied");
      else if (request.agentId !== "prod") end(request, "allowed");
      await decide(core, {
        id: request.approval.id,
        decision,
        by: { via: "api", name: "lead", scopes: ["approvals"] },
      });
    },
    async desk({ allowed }, request) {
      end(request, "withdrawn");
      if (request.status === "withdrawn" && !request.run) request.desk ??= { allowed };
      await reportDeskAnswer(core, request.approval, AGENT, { place: "terminal", allowed });
    },
    async run({ state, allowedIn }, request) {
      end(request, "withdrawn");
      const goesOn = request.run === "running" && (state === "finished" || request.status === "allowed");
      const ranAfterAll = request.run === "refused" && request.status !== "allowed";
      if (!request.run || goesOn || ranAfterAll) {
        request.run = state;
        if (allowedIn && state !== "refused" && request.status !== "allowed") request.desk ??= { allowed: true };
      }
      await reportRun(
        core,
        request.approval,
        AGENT,
        state === "refused" ? { state, reason: "no" } : { state, allowedIn },
      );
    },
    async withdraw(_, request) {
      end(request, "withdrawn");
      await withdraw(core, request.approval, AGENT);
    },
    async wait({ ms }) {
      now += ms;
      for (const request of requests) {
        if (now >= request.dueAt) request.delayed = [];
        if (now >= request.expiresAt) end(request, "expired");
      }
      await fireTimers(core);
    },
    async away({ who }) {
      away.push(who);
      for (const request of requests) request.delayed = request.delayed.filter((chat) => !isLifted(chat));
      await goAway(core, actorOf(who));
    },
    async back({ who }) {
      const stays = (each) => ![each, who].includes("token:desk") && LIFTS[each][1] !== LIFTS[who][1];
      away = away.filter(stays);
      await comeBack(core, actorOf(who));
    },
    async restart() {
      await core.store.close();
      core.store = await open();
    },
  };

  async function check(request) {
    const { db } = core.store;
    const record = await loadRecord(db, await getApproval(db, request.approval.id));
    expect({
      status: record.status,
      run: record.run?.state,
      isAtDesk: record.deskAnswer !== null,
      ranDespite: record.ranDespite,
      delayed: record.deliveries.flatMap(({ to, delayedUntil }) => (delayedUntil ? to : [])),
      states: record.deliveries.flatMap(({ role, state }) => (role === "card" ? state : [])),
      alerts: record.deliveries.flatMap(({ role, state }) => (role === "notice" ? state : [])),
    }).toEqual({
      alerts: request.status === "denied" && expectedDespite(request) ? ["queued"] : [],
      status: request.status,
      run: request.run,
      isAtDesk: request.desk !== undefined,
      ranDespite: expectedDespite(request),
      delayed: request.delayed,
      states: CHATS.map(() => (request.status === "pending" ? "queued" : "skipped")),
    });
    reached.add(`despite ${record.ranDespite}`).add(`${request.delayed.length} delayed`);
  }

  try {
    for (const each of [{ type: "raise", lifeMs: 100_000, agentId: "main" }, ...steps]) {
      await actions[each.type](each, requests.at(-1 - (each.which % requests.length)));
      for (const request of requests.slice(-3)) await check(request);
    }
    await actions.wait({ ms: 100_000 });
    const { db } = core.store;
    const rows = (await Array.fromAsync(auditPages(db, { types: ["resolved", "run"] }))).flat();
    for (const request of requests) {
      await check(request);
      const own = (type) => rows.filter((row) => row.type === type && row.approval_id === request.approval.id);
      expect(own("resolved")).toHaveLength(1);
      expect(JSON.parse(own("run").at(-1)?.detail ?? "{}").ranDespite ?? null).toBe(expectedDespite(request));
    }
    expect(await countPending(db)).toBe(0);
    expect(await verifyAudit(db)).toMatchObject({ intact: true });
  } finally {
    await core.store.close();
  }
}

test("over answers, reports, delays, away and restarts, the record says what happened, and no report allows", async () => {
  const [folder, config, reached] = [scratchFolder(), await configure({ path: "model", content }, {}), new Set()];
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 15, maxLength: 40 }), (steps) =>
      play(join(mkdtempSync(join(folder, "run-")), "store.db"), config, steps, reached),
    ),
    { seed: 15, numRuns: 60 },
  );
  // Each way to run without an allow was reached, and cards were delayed for all, for some and for none.
  expect([...reached].sort()).toEqual([
    ...["0 delayed", "1 delayed", "3 delayed"],
    ...["deny", "expiry", "no-answer", "null", "quorum"].map((each) => `despite ${each}`),
  ]);
});
