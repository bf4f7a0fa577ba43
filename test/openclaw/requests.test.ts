import * as fc from "fast-check";
import { expect, test } from "vitest";
import { pendingRequest } from "../../src/sources/openclaw/requests.ts";

const envelope = (request) => ({ id: "a1", request, createdAtMs: 1000, expiresAtMs: 2000 });
const exec = (fields) => pendingRequest.exec.parse(envelope({ command: "ls", ...fields })).request;
const plugin = (fields) => pendingRequest.plugin.parse(envelope({ title: "Send", ...fields })).request;

test("an exec request keeps what an approver needs, and no unredacted copy of the command", () => {
  const argv = ["curl", "-H", "Authorization: Bearer s3cret"];
  const request = {
    command: "curl -H 'Authorization: Bearer ***'",
    commandArgv: argv,
    systemRunPlan: { argv },
    systemRunBinding: { argv },
    cwd: "/srv/app",
    host: "node",
    nodeId: "build-1",
    envKeys: ["LD_PRELOAD", "PATH"],
    warningText: "Runs outside the sandbox",
    commandAnalysis: { commandCount: 1, warningLines: ["Contains inline-eval", "Runs outside the sandbox"] },
    allowedDecisions: ["allow-once", "deny"],
    agentId: "main",
    sessionKey: "agent:main:main",
    turnSourceChannel: "telegram",
    turnSourceTo: "telegram:-1001234567890:topic:77",
    turnSourceAccountId: "ops-bot",
    turnSourceThreadId: 77,
  };
  expect(pendingRequest.exec.parse(envelope(request))).toEqual({
    id: "a1",
    createdAt: 1000,
    expiresAt: 2000,
    request: {
      kind: "exec",
      command: request.command,
      cwd: "/srv/app",
      host: "node build-1",
      node: { id: "build-1" },
      findings: expect.objectContaining({ mustAsk: "needs-person" }),
      warnings: [
        "Runs outside the sandbox",
        "Contains inline-eval",
        "Sets LD_PRELOAD, PATH in its environment; the gateway withholds the values",
      ],
      allowedDecisions: ["allow-once", "deny"],
      agentId: "main",
      sessionKey: "agent:main:main",
      origin: { channel: "telegram", to: "telegram:-1001234567890:topic:77", accountId: "ops-bot", threadId: "77" },
    },
  });
});

test("a plugin request keeps its text and severity, and offers everything unless restricted", () => {
  const fields = {
    description: "To 3 people",
    detail: "a\nb",
    severity: "critical",
    pluginId: "mail",
    toolName: "send",
  };
  expect(plugin(fields)).toEqual({
    kind: "plugin",
    title: "Send",
    ...fields,
    allowedDecisions: ["allow-once", "allow-always", "deny"],
  });
  expect(plugin({ severity: null }).severity).toBe("warning");
});

test("a null is an absent value, and a web chat is no origin", () => {
  const request = exec({
    cwd: null,
    host: "gateway",
    nodeId: null,
    commandAnalysis: null,
    scope: null,
    turnSourceChannel: "webchat",
    turnSourceTo: null,
    turnSourceThreadId: null,
  });
  expect(request).toEqual({ kind: "exec", command: "ls", host: "gateway", allowedDecisions: expect.any(Array) });
});

test("deny is always on offer, and a decision not known here never is", () => {
  expect(exec({ allowedDecisions: ["allow-for-an-hour", "allow-once"] }).allowedDecisions).toEqual([
    "allow-once",
    "deny",
  ]);
  expect(exec({ allowedDecisions: [] }).allowedDecisions).toEqual(["deny"]);
});

test.each([
  [{ kind: "payment", amount: "49.99", currency: "EUR", target: "Stripe" }, "Pays 49.99 EUR to Stripe"],
  [{ kind: "external-post", target: "GitHub", visibility: "public" }, "Makes a public post on GitHub"],
  [{ kind: "message-send", target: "email", recipientCount: 1 }, "Sends a message through email to 1 recipient"],
  [
    { kind: "message-send", target: "email", recipientCount: 900, audience: "external", recipients: ["a@example.org"] },
    "Sends a message through email to 900 external recipients, including a@example.org",
  ],
  [
    { kind: "standing-grant", automation: "nightly", command: "ls", expiresInDays: 30 },
    'Allowing always lets the automation "nightly" run this command unasked for 30 days',
  ],
  [{ kind: "erase", target: "disk" }, 'Scope: {"kind":"erase","target":"disk"}'],
])("the scope %j is shown as a warning", (scope, warning) => {
  expect(plugin({ scope }).warnings).toEqual([warning]);
});

test("a request whose warning cannot be read is refused, not shown without it", () => {
  expect(() => exec({ warningText: { text: "careful" } })).toThrow(/warningText/);
});

test("text arrives exactly as it was sent", () => {
  const padding = fc.constantFrom("", " ", "\n", "\u200b", "x".repeat(20_000));
  const text = fc.tuple(padding, fc.string({ unit: "binary", minLength: 1 }), padding).map((parts) => parts.join(""));
  fc.assert(
    fc.property(text, (value) => {
      expect(exec({ command: value, cwd: value, warningText: value })).toMatchObject({
        command: value,
        cwd: value,
        warnings: [value],
      });
      const fields = { title: value, description: value, detail: value };
      expect(plugin(fields)).toMatchObject(fields);
    }),
    { seed: 7 },
  );
});

test("any JSON in any field is either taken or refused, and never throws", () => {
  const field = fc.constantFrom(
    "command",
    "cwd",
    "scope",
    "envKeys",
    "commandAnalysis",
    "allowedDecisions",
    "turnSourceThreadId",
  );
  fc.assert(
    fc.property(field, fc.jsonValue(), (name, value) => {
      const { data, error } = pendingRequest.exec.safeParse(envelope({ command: "ls", [name]: value }));
      if (error) expect(error.issues[0].path.slice(0, 2)).toEqual(["request", name]);
      else expect(data.request.allowedDecisions).toContain("deny");
    }),
    { seed: 7, numRuns: 300 },
  );
});
