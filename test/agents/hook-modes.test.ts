import { appendFileSync, readdirSync, utimesSync } from "node:fs";
import { request } from "node:http";
import { describe, expect, test } from "vitest";
import { deadUrl, listen, startDesk, startHost } from "./desk.ts";

const AT_TERMINAL = { CLAUDE_CODE_ENTRYPOINT: "cli", CLAUDE_CODE_SESSION_ATTENDED: "1" };
const HEADLESS = { CLAUDE_CODE_ENTRYPOINT: "sdk-cli", CLAUDE_CODE_SESSION_ATTENDED: "0" };

/** One tool call. Each of its methods runs the hook on one event, and gives what it printed. */
function call(
  host,
  input,
  { agent = "claude-code", tool = "Bash", id = "c1", env = AT_TERMINAL, flags, ...more } = {},
) {
  const send = async (hook_event_name, fields) => {
    const event = {
      hook_event_name,
      session_id: "s1",
      cwd: host.at("work"),
      transcript_path: host.at("home/s1.jsonl"),
      permission_mode: "auto",
      tool_name: tool,
      tool_input: typeof input === "string" ? { command: input } : input,
      ...more,
      ...fields,
    };
    const args = ["hook", agent, ...(flags ?? ["--fallback", "terminal"])];
    const { code, stdout } = await host.run(args, { input: JSON.stringify(event), env });
    expect(code).toBe(0);
    const output = stdout ? JSON.parse(stdout) : {};
    const { permissionDecision, permissionDecisionReason, decision } = output.hookSpecificOutput ?? {};
    if (permissionDecision) return `${permissionDecision}: ${permissionDecisionReason}`;
    if (decision) return `${decision.behavior}: ${decision.message ?? ""}`;
    return output.systemMessage ? `notice: ${output.systemMessage}` : "";
  };
  return {
    before: () => send("PreToolUse", { tool_use_id: id }),
    prompt: (fields?) => send("PermissionRequest", fields),
    after: (name = "PostToolUse", fields = { tool_response: {} }) => send(name, { tool_use_id: id, ...fields }),
  };
}

const notes = (host) => readdirSync(host.at("state/calls"));

/** A host whose server counts its calls, and answers none. */
async function withSilentServer(policy?) {
  const host = startHost(policy);
  const tokens = [];
  const { url } = await listen((incoming, response) => {
    tokens.push(incoming.headers.authorization);
    response.writeHead(400).end();
  });
  host.connect(url);
  return { host, tokens, url };
}

describe("before every call", () => {
  test("the lists and grave effects hold, nothing is allowed, and no server is needed", async () => {
    const { host, tokens } = await withSilentServer();
    const lists = { allowlist: ["ls"], denylist: ["touch no", "mcp__bank"], asklist: ["touch maybe"] };
    host.write("state/exec-approvals.json", { version: 1, agents: { "*": lists } });
    const cases = [
      [["ls"], /^$/],
      [["touch other"], /^$/],
      [["touch no"], /^deny: .*denylist/],
      [[{}, { tool: "mcp__bank__pay" }], /^deny: .*denylist/],
      [[{ command: "touch no" }, { tool: "Monitor" }], /^deny: .*denylist/],
      [[{ command: "touch other" }, { tool: "Monitor" }], /^$/],
      [["touch maybe"], /^ask: .*asklist/],
      [["ls; rm -rf /srv"], /^ask: .*destroy/],
      [[{ file_path: host.at("work/.env") }, { tool: "Read" }], /^ask: .*secret/],
      [["ls \0; touch no"], /^deny: .*NUL/],
    ];
    await Promise.all(
      cases.map(async ([[input, options], printed], at) =>
        expect(await call(host, input, { ...options, id: `c${at}` }).before()).toMatch(printed),
      ),
    );
    expect(await call(host, "touch other", { id: "c1" }).after()).toBe("");
    expect(notes(host).filter((name) => name.endsWith(".c1"))).toEqual([]);
    expect(tokens).toEqual([]);
  });

  test.each([
    [{ mode: "full" }, "rm -rf /srv", /^$/],
    [{ mode: "allowlist" }, "touch a", /^$/],
    [{ mode: "allowlist" }, "rm -rf /srv", /^deny/],
    [{ mode: "deny" }, "touch a", /^deny/],
    [{ mode: "allowlist" }, "x".repeat(70_000), /^deny/],
  ])("under %j, case %#", async (exec, command, printed) => {
    expect(await call(startHost({ exec }), command).before()).toMatch(printed);
  });

  test("a policy that cannot be read denies, in the form that the event takes", async () => {
    const host = startHost();
    host.write("state/exec-approvals.json", "{");
    const event = { hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command: "ls" } };
    const { stdout } = await host.run(["hook", "codex", "--fallback", "terminal"], { input: JSON.stringify(event) });
    expect(JSON.parse(stdout).hookSpecificOutput).toMatchObject({ permissionDecision: "deny" });
  });

  test("an allow serves that call's prompt once, and no prompt that asks for more", async () => {
    const { host, card, requests } = await startDesk();
    const grave = call(host, "rm -rf /srv", { agent: "codex" });
    const before = grave.before();
    await (await card()).press("allow-once");
    expect(await before).toBe("");

    const wider = grave.prompt({ tool_input: { command: "rm -rf /srv", description: "network-access example.org" } });
    await (await card()).press("deny");
    expect(await wider).toMatch(/^deny/);
    expect(await grave.prompt()).toBe("allow: ");
    const again = grave.prompt();
    await (await card()).press("deny");
    expect(await again).toMatch(/^deny/);
    expect(await requests()).toHaveLength(3);
  });

  test("neither the reviewer nor askFallback allows a grave call, unless the hook is an old one", async () => {
    const host = startHost({ exec: { mode: "auto", reviewer: { command: "echo allow" } } });
    host.write("state/exec-approvals.json", { version: 1, defaults: { askFallback: "full" } });
    host.connect(await deadUrl());
    expect(await call(host, "rm -rf /srv").prompt()).toMatch(/^notice/);
    expect(await call(host, "rm -rf /srv", { flags: [] }).prompt()).toBe("allow: ");
  });
});

test("with no answer, a call goes to the dialog only where there is one", async () => {
  const host = startHost();
  host.connect(await deadUrl());
  const huge = { text: "x".repeat(1_100_000) };
  const cases = [
    [call(host, "touch a").prompt(), /^notice: .*cannot be reached/],
    [call(host, huge, { tool: "mcp__notes__save" }).prompt(), /^notice: .*1 MiB/],
    [call(host, "ls", { cwd: host.at("gone") }).before(), /^ask: .*no folder/],
    [call(host, "touch a", { flags: ["--fallback", "deny"] }).prompt(), /^deny: .*cannot be reached/],
    [call(host, "touch a", { env: HEADLESS }).prompt(), /^deny: .*cannot be reached/],
    [call(host, "rm -rf /srv", { permission_mode: "plan" }).before(), /^deny: .*cannot be reached/],
    [call(host, "rm -rf /srv", { agent: "codex" }).before(), /^deny: .*cannot be reached/],
  ];
  for (const [printed, expected] of cases) expect(await printed).toMatch(expected);
});

describe("what happens at the terminal", () => {
  test("closes the card only for a whole line about this call", async () => {
    const { host, card, requests } = await startDesk();
    const write = (text) => appendFileSync(host.at("home/s1.jsonl"), text);
    const touch = call(host, "touch a");
    await touch.before();
    write('not JSON c1\n{"type":"call-started","toolUseId":"c10"}\n{"type":"declined-call",');
    const prompt = touch.prompt();
    await card();
    write('"call":{"id":"c1"}}\n');
    expect(await prompt).toBe("");
    expect(await requests()).toMatchObject([{ status: "withdrawn", deskAnswer: { allowed: false }, run: null }]);
  });

  test("is known from the call's end if the transcript does not tell", async () => {
    const { host, card, requests } = await startDesk();
    const touch = call(host, "touch a");
    await touch.before();
    const prompt = touch.prompt();
    await card();
    await touch.after("PostToolUseFailure", { error: "Exit code 3\nsecret output" });
    expect(await prompt).not.toMatch(/^allow/);
    const [{ deskAnswer, run }] = await requests();
    expect([deskAnswer.place, run]).toEqual(["terminal", { state: "finished", exitCode: 3 }]);
  });

  test("blames a denied card only for its own call, and keeps that report while the server is down", async () => {
    const { host, rig, card, requests } = await startDesk();
    let isDown = false;
    const relay = await listen((incoming, outgoing) => {
      if (isDown) return outgoing.writeHead(503).end();
      const { url, method, headers } = incoming;
      const relayed = request(rig.url + url, { method, headers }, (reply) =>
        reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
      );
      incoming.pipe(relayed);
    });
    host.connect(relay.url);
    const denied = call(host, "touch a");
    await denied.before();
    const prompt = denied.prompt();
    await (await card()).press("deny");
    await prompt;
    const retry = call(host, "touch a", { id: "c2" });
    await retry.before();
    await retry.after();
    expect(await requests()).toMatchObject([{ run: null }]);

    isDown = true;
    await denied.after();
    isDown = false;
    for (const name of notes(host)) utimesSync(host.at(`state/calls/${name}`), 1, 1);
    await call(host, "ls", { id: "c3", session_id: "s2" }).after();
    expect(await requests()).toMatchObject([{ status: "denied", ranDespite: "deny" }]);
    expect(notes(host)).toEqual([]);
  });
});

test("a recorded server gets its own token, and never that of the environment's server", async () => {
  const { host, tokens, url } = await withSilentServer();
  host.connect(await deadUrl(), "for-another-server");
  const ask = (...flags) => call(host, "touch a", { flags: ["--server", url, ...flags] }).prompt();
  expect(await ask()).toMatch(/^deny: .*COUNTERSIGN_TOKEN/);
  expect(await ask("--token-file", host.at("home/token"))).toMatch(/^deny: .*--token-file cannot be read/);
  host.write("home/token", "\uFEFFrecorded\r\n");
  await ask("--token-file", host.at("home/token"));
  expect(tokens).toEqual(["Bearer recorded"]);
});
