import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { decide } from "../../src/core/approvals/decide.ts";
import { raise } from "../../src/core/approvals/raise.ts";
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

const LIFE_MS = 60_000;
const PEOPLE = {
  lead: ["telegram:1", "telegram:2", "token:lead"],
  oncall: ["telegram:3", "token:oncall"],
  auditor: ["telegram:4", "token:auditor"],
};
const IDENTITIES = [...Object.values(PEOPLE).flat(), "telegram:5", "token:unlisted"];
const personOf = (identity) => Object.keys(PEOPLE).find((name) => PEOPLE[name].includes(identity));

const setting = fc.record({
  quorum: fc.integer({ min: 1, max: 3 }),
  // Telegram ids that are not approvers.
  removed: fc.subarray(["1", "2", "3", "4", "5"], { maxLength: 2 }),
  // Everyone goes by another name.
  suffix: fc.constantFrom("", "", "-renamed"),
});
const answer = fc.record({
  which: fc.nat(2),
  identity: fc.constantFrom(...IDENTITIES),
  decision: fc.constantFrom("allow-once", "allow-once", "allow-always", "allow-always", "allow-always", "deny"),
});
const step = fc.oneof(
  { weight: 3, arbitrary: fc.constant({ type: "raise" }) },
  {
    weight: 10,
    arbitrary: fc.record({ type: fc.constant("answer"), answers: fc.array(answer, { minLength: 1, maxLength: 3 }) }),
  },
  { weight: 2, arbitrary: fc.record({ type: fc.constant("reload"), setting }) },
  {
    weight: 2,
    arbitrary: fc.record({
      type: fc.constant("wait"),
      ms: fc.constantFrom(1, LIFE_MS / 2, LIFE_MS - 1),
      fires: fc.boolean(),
    }),
  },
  { weight: 1, arbitrary: fc.record({ type: fc.constant("withdraw"), which: fc.nat(2) }) },
  { weight: 1, arbitrary: fc.constant({ type: "restart" }) },
);

function configOf({ quorum, removed, suffix }) {
  const tokens = [...Object.keys(PEOPLE), "unlisted"].map((name) => ({
    name,
    token: name.padEnd(24, "x"),
    scopes: ["approvals"],
  }));
  const approvers = ["1", "2", "3", "4", "5"].filter((id) => !removed.includes(id));
  const content = {
    server: { tokens },
    channels: { telegram: { botToken: "1:unused", execApprovals: { approvers } } },
    people: Object.fromEntries(Object.entries(PEOPLE).map(([name, ids]) => [name + suffix, { ids }])),
    rules: [{ name: "all", quorum }],
  };
  return configure({ path: "model", content }, {});
}

/** What the manual promises, written apart from the product. */
function modelAnswer(request, { identity, decision }, { removed }, now) {
  if (request.ended || now >= request.expiresAt || removed.some((id) => identity === `telegram:${id}`)) return;
  if (decision === "deny") request.ended = "deny";
  else if (personOf(identity) || request.quorum === 1) {
    request.allows.push({ person: personOf(identity), decision });
    if (new Set(request.allows.map(({ person }) => person)).size < request.quorum) return;
    request.ended = request.allows.every((each) => each.decision === "allow-always") ? "allow-always" : "allow-once";
  }
}

function answerer(config, identity) {
  const [channel, id] = identity.split(":");
  if (channel === "token") return { via: "api", name: id, scopes: ["approvals"] };
  return {
    via: "command",
    account: config.accounts[0],
    sender: { id, human: true },
    conversation: { id, direct: true },
  };
}

async function play(path, first, steps) {
  let [now, current] = [1_000_000, first];
  const open = async () => new Store(await openDatabase(path, { serve: true }), () => now);
  const core = {
    store: await open(),
    config: await configOf(first),
    refusals: new RefusalLog(),
    hasOperator: () => true,
  };
  const requests = [];
  const recent = (which) => requests.at(-1 - (which % requests.length));

  const actions = {
    async raise() {
      const { approval } = await raise(
        core,
        { kind: "exec", command: "true", timeoutMs: LIFE_MS },
        { requester: "agent" },
      );
      requests.push({ approval, quorum: current.quorum, expiresAt: now + LIFE_MS, allows: [] });
    },
    // Answers that arrive together share a transaction.
    answer: ({ answers }) =>
      Promise.all(
        answers.map((each) => {
          const request = recent(each.which);
          modelAnswer(request, each, current, now);
          return decide(core, {
            id: request.approval.shortId,
            decision: each.decision,
            by: answerer(core.config, each.identity),
          });
        }),
      ),
    async reload({ setting }) {
      [current, core.config] = [setting, await configOf(setting)];
    },
    async wait({ ms, fires }) {
      now += ms;
      if (fires) await fireTimers(core);
    },
    async withdraw({ which }) {
      const request = recent(which);
      if (now < request.expiresAt) request.ended ??= "withdrawn";
      await withdraw(core, request.approval, { channel: "token", id: "agent", via: "api" });
    },
    async restart() {
      await core.store.close();
      core.store = await open();
    },
  };

  try {
    for (const each of [{ type: "raise" }, ...steps, { type: "wait", ms: LIFE_MS, fires: true }])
      await actions[each.type](each);
    const { db } = core.store;
    for (const { approval, ended = "expired" } of requests) {
      const { outcome } = await getApproval(db, approval.id);
      expect(outcome.decision ?? outcome.status).toBe(ended);
      const rows = await Array.fromAsync(auditPages(db, { approvalId: approval.id, types: ["resolved"] }));
      expect(rows.flat()).toHaveLength(1);
    }
    expect(await countPending(db)).toBe(0);
    expect(await verifyAudit(db)).toMatchObject({ intact: true });
    return requests.map(({ ended = "expired", quorum }) => `${ended} ${quorum}`);
  } finally {
    await core.store.close();
  }
}

test("over answers, reloads, expiry and restarts, each request ends once, and is allowed only by its quorum", async () => {
  const folder = scratchFolder();
  const endings = new Set();
  await fc.assert(
    fc.asyncProperty(setting, fc.array(step, { minLength: 10, maxLength: 40 }), async (first, steps) => {
      for (const ending of await play(join(mkdtempSync(join(folder, "run-")), "store.db"), first, steps))
        endings.add(ending);
    }),
    { seed: 6, numRuns: 120 },
  );
  // Each of five endings was reached under each of three quorums, so the property was not idle.
  expect(endings.size).toBe(15);
});
