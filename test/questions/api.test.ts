import { expect, onTestFinished, test } from "vitest";
import { grantScene } from "../grants/scene.ts";
import { startRig, TOKENS } from "../rig.ts";
import { telegramScene } from "../scene.ts";
import { asking, CHECKS, chose, DATABASE, MIGRATE, question } from "./samples.ts";

const problemOf = (call) =>
  call.then(
    () => "accepted",
    ({ problem }) => `${problem.status} ${problem.code}: ${problem.detail}`,
  );
const answer = (client, { id }, ...answers) => client.decide(id, "allow-once", undefined, { answers });

test("answers reach the record and the event whole, and the audit log masked", async () => {
  const rig = await startRig({});
  const abort = new AbortController();
  onTestFinished(() => abort.abort());
  const events = await rig.agent.events({ signal: abort.signal });
  const record = await rig.raise(asking(CHECKS, { text: "Which key?", freeText: true }));
  expect(record).toMatchObject({ answers: null, allowedDecisions: ["allow-once", "deny"], grants: [] });

  const text = `ghp_${"a1".repeat(18)}`;
  await answer(rig.ops, record, chose("Tests", "Lint"), { text: ` ${text}\n` });
  const answers = [chose("Lint", "Tests"), { selected: [], text }];
  expect(await rig.agent.outcome(record)).toMatchObject({ status: "allowed", answers });
  let seen = null;
  for await (seen of events) if (seen.type === "plugin.approval.resolved") break;
  expect(seen.approval.answers).toEqual(answers);

  const rows = (await rig.timeline(record)).filter(({ type }) => type === "answered" || type === "resolved");
  const masked = [answers[0], { selected: [], text: "ghp_‹secret›" }];
  expect(rows.map(({ detail }) => detail.answers)).toEqual([masked, masked]);
});

test("a question that could not be answered is refused with its cause", async () => {
  const rig = await startRig({});
  const refusal = (request) => problemOf(rig.raise(request));
  expect(await refusal(asking(question("Which?", ["é", "b", "e\u0301 "])))).toMatch(/400.*options\[2\].*options\[0\]/);
  expect(await refusal(asking(question("Which?", [])))).toContain("at least one option, or set freeText");
  expect(await refusal(asking(question(" ", ["a"])))).toContain("it is empty");
  expect(await refusal({ ...asking(DATABASE), allowedDecisions: ["deny"] })).toContain("allow-once");
  expect((await rig.ops.list()).items).toEqual([]);
});

test("a plain allow and answers that do not fit are refused, and the first complete answer wins", async () => {
  const rig = await startRig({});
  const [record, plain] = [await rig.raise(asking(DATABASE, MIGRATE)), await rig.raise()];
  for (const decision of ["allow-once", "allow-always"])
    expect(await problemOf(rig.ops.decide(record.id, decision))).toMatch(/^422 needs-answers.*with answers/);
  for (const [first, cause] of [
    [[], "2, not 1"],
    [[chose()], "Question 1 has no answer"],
    [[chose("MySQL")], "no option with that label"],
    [[chose("Redis", "SQLite")], "only one option"],
    [[{ text: "MySQL" }], "no words of your own"],
  ])
    expect(await problemOf(answer(rig.ops, record, ...first, chose("No")))).toMatch(
      RegExp(`^422 bad-answers.*${cause}`),
    );
  expect(await problemOf(answer(rig.ops, plain, chose("No")))).toContain("asks no question");
  expect(await problemOf(rig.ops.decide(record.id, "deny", undefined, { answers: [] }))).toContain(
    "only with allow-once",
  );
  expect(await problemOf(answer(rig.agent, record, chose("Redis"), chose("No")))).toMatch(/^403/);
  expect([await rig.status(record), await rig.status(plain)]).toEqual(["pending", "pending"]);

  const give = (label) => problemOf(answer(rig.ops, record, chose(label), chose("No")));
  expect([await give("Redis"), await give("Redis")]).toEqual(["accepted", "accepted"]);
  expect(await give("SQLite")).toMatch(/^409 already-ended: It was already answered/);
  expect((await rig.ops.get(record.id)).answers).toEqual([chose("Redis"), chose("No")]);
});

test("a quorum takes that many people with the same answers, and each person's first answer stands", async () => {
  const names = ["ann", "bob", "cy"];
  const tokens = names.map((name) => ({ name, token: `${name}-token-0123456789abcdef`, scopes: ["admin"] }));
  const rig = await startRig({
    server: { tokens: [{ name: "agent", token: TOKENS.agent, scopes: ["request"] }, ...tokens] },
    people: Object.fromEntries(names.map((name) => [name, { ids: [`token:${name}`] }])),
    rules: [{ name: "two", quorum: 2 }],
  });
  const { id } = await rig.raise(asking(MIGRATE));
  const give = async ({ token }, label) => {
    const body = { decision: "allow-once", answers: [chose(label)] };
    return (await rig.call("POST", `/v1/approvals/${id}/decision`, { token, body })).json();
  };
  const [ann, bob, cy] = tokens;
  await give(ann, "Yes");
  await give(ann, "Yes");
  await give(bob, "No");
  expect(await give(bob, "Yes")).toMatchObject({ status: "pending", answers: null });
  expect(await give(cy, "No")).toMatchObject({
    status: "allowed",
    answers: [chose("No")],
    votes: [{ person: "bob" }, { person: "cy" }],
  });
});

test("no grant or trusted session answers a question, and none is offered for one", async () => {
  const { rig, useTool, tell, lead } = await grantScene(() => ({ grants: { trustSessions: true } }));
  const ask = () => useTool("ask", { questions: [DATABASE] });
  const first = await useTool("ask");
  await rig.ops.decide(first.id, "allow-once", undefined, { grant: "session" });
  expect((await useTool("ask")).status).toBe("allowed");
  expect(await ask()).toMatchObject({ status: "pending", grants: [] });

  await tell(lead, `/elevated ${first.shortId} full`);
  expect((await useTool("other")).status).toBe("allowed");
  expect((await ask()).status).toBe("pending");
});

test("a tool's input may be 1 MiB beside its diff, however it is escaped", async () => {
  const rig = await startRig({ channels: (await telegramScene()).channels([]) });
  const detail = '"\n'.repeat(524_288);
  const changes = [{ path: "a", type: "create", diff: "+\n".repeat(524_288) }];
  expect((await rig.raise({ title: "Write", detail, changes })).request.detail === detail).toBe(true);
  expect(await problemOf(rig.raise({ title: "Write", detail: `${detail}x` }))).toMatch(/^413.*1024 KiB/);
});
