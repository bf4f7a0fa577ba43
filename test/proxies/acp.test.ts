import { request } from "node:http";
import { setTimeout } from "node:timers/promises";
import { agent } from "@agentclientprotocol/sdk";
import { expect, test } from "vitest";
import { deadUrl, listen, startDesk, startHost } from "../agents/desk.ts";
import { acpStream, openEditor, settle, startProxy, wire } from "./sides.ts";

const PERMISSION = "session/request_permission";
const ASK = { exec: { mode: "ask" } };
const CODING = { exec: { mode: "ask", preset: "coding" } };
const OPTIONS = ["allow_always", "allow_once", "reject_always", "reject_once"].map((kind) => ({
  kind,
  optionId: kind,
  name: kind,
}));
const setLists = (host, lists) => host.write("state/exec-approvals.json", { version: 1, agents: { acp: lists } });
const shell = (command, more = {}) => ({ kind: "execute", rawInput: { command, cwd: ".", ...more } });
const chose = (optionId) => ({ outcome: { outcome: "selected", optionId } });
const latest = async (desk) => (await desk.requests())[0];

/** The real SDK on both sides. The test makes the agent's requests. */
async function connect(host, { flags = [], name = "some-agent" } = {}) {
  const proxy = await startProxy(host, ["acp", ...flags]);
  const prompts = [];
  const { client } = agent({ name })
    .onRequest("initialize", () => ({ protocolVersion: 1, agentInfo: { name, version: "1" } }))
    .onRequest("session/new", () => ({ sessionId: "s1" }))
    .onRequest("session/prompt", ({ params }) => {
      prompts.push(params.prompt.map(({ text }) => text).join(""));
      return { stopReason: "end_turn" };
    })
    .connect(acpStream(proxy.child));
  const editor = await openEditor(proxy.parent, host.at("work/sub"));
  return {
    editor,
    prompts,
    update: (update) =>
      client.notify("session/update", {
        sessionId: "s1",
        update: { sessionUpdate: "tool_call_update", toolCallId: "t1", ...update },
      }),
    ask: (toolCall, { options = OPTIONS, signal } = {}) =>
      client.request(
        PERMISSION,
        { sessionId: "s1", toolCall: { toolCallId: "t1", ...toolCall }, options },
        { cancellationSignal: signal },
      ),
  };
}

test("the policy answers first, never with an always, and a change to it applies to the next request", async () => {
  const host = startHost(CODING);
  const { ask, editor, prompts } = await connect(host);
  expect(await ask(shell("ls"))).toEqual(chose("allow_once"));
  setLists(host, { denylist: [{ pattern: "ls", reason: "no peeking" }] });
  for (const toolCall of [shell("ls"), shell(["ls", "-l"]), shell("ls", { env: {} }), { kind: "execute", title: "ls" }])
    expect(await ask(toolCall)).toMatchObject(chose("reject_once"));
  expect(editor.dialogs).toEqual([]);
  await expect.poll(() => JSON.stringify(editor.updates)).toContain("no peeking");

  for (const text of ["/compact", "Go on", "Again"]) await editor.prompt(text);
  expect(prompts).toEqual(["/compact", expect.stringMatching(/^Go on\n.*"ls".*no peeking/s), "Again"]);
});

test("an allow in chat closes the editor's dialog, and the card shows the result", async () => {
  const desk = await startDesk(ASK);
  const { ask, editor, update } = await connect(desk.host);
  const rawInput = { command: "touch a", workdir: "..", description: "To mark it" };
  await update({ kind: "execute", rawInput });
  const answer = ask({ rawInput: { command: "touch a" } });
  const [card, dialog] = await Promise.all([desk.card(), editor.dialog("touch a")]);
  expect(card.record.request).toMatchObject({
    command: "touch a",
    cwd: desk.host.at("work"),
    purpose: "To mark it",
    sessionKey: "agent:acp:s1",
  });
  await card.press("allow-always");
  expect(await answer).toEqual(chose("allow_once"));
  await expect.poll(() => dialog.signal.aborted).toBe(true);
  await update({ status: "failed" });
  await expect.poll(async () => (await latest(desk)).run).toEqual({ state: "finished", exitCode: 1, noExitCode: true });
});

test.for(["allow_always", "reject_once"])("the editor's %s reaches the agent, and closes the card", async (kind) => {
  const desk = await startDesk(ASK);
  const { ask, editor } = await connect(desk.host);
  const answer = ask(shell("touch a"));
  const card = await desk.card();
  (await editor.dialog("touch a")).choose(kind);
  expect(await answer).toEqual(chose(kind));
  expect((await latest(desk)).deskAnswer).toMatchObject({ place: "editor", allowed: kind === "allow_always" });
  expect(await desk.rig.status(card.record)).toBe("withdrawn");
  await card.shows(`Answered in the editor: ${kind === "allow_always" ? "yes" : "no"}`);
});

test("a denial that the proxy has heard beats the editor's allow, though the server then fails", async () => {
  const desk = await startDesk(ASK);
  const waitEnded = Promise.withResolvers();
  const { url } = await listen(async (incoming, reply) => {
    if (incoming.url.endsWith("/desk-answer")) {
      await desk.rig.ops.decide((await latest(desk)).id, "deny", "Not now");
      await waitEnded.promise;
      // Time for the proxy to read the outcome, which comes on another connection.
      await setTimeout(200);
      return reply.destroy();
    }
    if (incoming.url.includes("wait=")) reply.on("finish", waitEnded.resolve);
    const { method, headers } = incoming;
    const onward = request(desk.rig.url + incoming.url, { method, headers }, (response) =>
      response.pipe(reply.writeHead(response.statusCode, response.headers)),
    );
    incoming.pipe(onward.on("error", () => reply.destroy()));
  });
  desk.host.connect(url);
  const { ask, editor } = await connect(desk.host);
  const answer = ask(shell("touch a"));
  await desk.card();
  (await editor.dialog("touch a")).choose("allow_once");
  expect(await answer).toMatchObject(chose("reject_once"));
});

test.for([
  [{ command: "touch a", description: "To mark it" }, "allow_once"],
  [{ command: "touch a", workdir: "/etc" }, "reject_once"],
  [{ command: "touch b" }, "reject_once"],
])("if the agent reports %j while the card is open, an allow in chat gives %s", async ([rawInput, kind]) => {
  const desk = await startDesk(ASK);
  const { ask, editor, update } = await connect(desk.host);
  const answer = ask({ kind: "execute", rawInput: { command: "touch a" } });
  const card = await desk.card();
  await update({ rawInput });
  await expect.poll(() => editor.updates).toHaveLength(1);
  await card.press("allow-once");
  expect(await answer).toMatchObject(chose(kind));
  if (kind === "reject_once") await card.shows("did not run: The agent changed the command or its folder");
});

test("a bad request in a batch costs only itself, and each gets one reply", async () => {
  const proxy = await startProxy(startHost(CODING), ["acp"]);
  const [editor, child] = [wire(proxy.parent), wire(proxy.child)];
  const params = { sessionId: "s1", toolCall: shell("ls"), options: OPTIONS };
  const batch = [params, {}, params].map((params, id) => ({ id, method: PERMISSION, params }));
  child.write(`${JSON.stringify(batch)}\n`);
  await settle(child, editor);
  await settle(editor, child);
  const allowed = { result: chose("allow_once") };
  expect(child.messages().slice(0, -1)).toMatchObject([allowed, { id: 1, error: {} }, allowed]);
});

test("a denial that reached the server first beats the editor's allow, though the proxy had not heard of it", async () => {
  const desk = await startDesk(ASK);
  const proxy = await startProxy(desk.host, ["acp"]);
  const [editor, child] = [wire(proxy.parent), wire(proxy.child)];
  const permission = (command) => ({
    id: 1,
    method: PERMISSION,
    params: { sessionId: "s1", toolCall: shell(command), options: OPTIONS },
  });
  child.send(permission("touch a"));
  const [card, first] = await Promise.all([desk.card(), editor.find(({ method }) => method === PERMISSION)]);
  proxy.run.child.kill("SIGSTOP");
  editor.send({ id: first.id, result: chose("allow_once") });
  await desk.rig.ops.decide(card.record.id, "deny", "Not now");
  proxy.run.child.kill("SIGCONT");
  expect((await child.reply(1)).result).toMatchObject(chose("reject_once"));

  // The agent may use the id again, and the editor's late answer is not for this request.
  child.send(permission("touch b"));
  await editor.find(({ method, id }) => method === PERMISSION && id !== first.id);
  editor.send({ id: first.id, result: chose("allow_once") });
  await settle(editor, child);
  expect(child.messages().filter(({ id }) => id !== undefined)).toHaveLength(1);
  editor.end();
  await expect.poll(async () => (await latest(desk)).status).toBe("withdrawn");
});

test("with no server the editor decides, whatever askFallback says, and the deny list still has the last word", async () => {
  const host = startHost({ exec: { mode: "ask" } });
  host.write("state/exec-approvals.json", { version: 1, defaults: { askFallback: "full" } });
  host.connect(await deadUrl());
  const { ask, editor } = await connect(host);
  const answers = [ask(shell("touch a")), ask(shell("mkdir b"))];
  const dialogs = await Promise.all([editor.dialog("touch a"), editor.dialog("mkdir b")]);
  setLists(host, { denylist: [{ pattern: "mkdir" }] });
  for (const dialog of dialogs) dialog.choose("allow_once");
  expect(await Promise.all(answers)).toMatchObject([chose("allow_once"), chose("reject_once")]);
});

test("chat can still answer if the editor cannot, and alone under --no-editor", async () => {
  for (const flags of [[], ["--no-editor"]]) {
    const desk = await startDesk(ASK);
    const { ask, editor } = await connect(desk.host, { flags });
    const answer = ask(shell("touch a"));
    if (flags.length === 0) (await editor.dialog("touch a")).fail(new Error("No dialogs here"));
    await (await desk.card()).press("allow-once");
    expect(await answer).toEqual(chose("allow_once"));
    expect(editor.dialogs).toHaveLength(1 - flags.length);
  }
});

test("a cancel from either side, or the call's end, withdraws the card and closes the dialog", async () => {
  const desk = await startDesk(ASK);
  const { ask, editor, update } = await connect(desk.host);
  const byAgent = new AbortController();
  for (const [command, cancel] of [
    ["touch a", editor.cancel],
    ["touch b", () => update({ status: "failed" })],
    ["touch c", () => byAgent.abort()],
  ]) {
    const answer = ask(shell(command), { signal: byAgent.signal });
    const dialog = await editor.dialog(command);
    await expect.poll(async () => (await latest(desk))?.status).toBe("pending");
    cancel();
    expect(await answer).toEqual({ outcome: { outcome: "cancelled" } });
    await expect.poll(async () => [(await latest(desk)).status, dialog.signal.aborted]).toEqual(["withdrawn", true]);
  }
});

test("what cannot be read for certain, or has no single way to allow it once, never passes by policy", async () => {
  const host = startHost(CODING);
  const { ask, editor } = await connect(host);
  const asked = [
    [{ kind: "execute", title: "find large files" }],
    [shell("ls one", { env: { LD_PRELOAD: "x" } })],
    [{ kind: "execute", rawInput: { command: "touch in-any-folder" } }],
    [{ kind: "edit", locations: [{ path: "relative" }] }],
    [shell("ls two"), { options: OPTIONS.filter(({ kind }) => kind !== "allow_once") }],
    [shell("ls three"), { options: [...OPTIONS, { kind: "allow_once", optionId: "other", name: "Other" }] }],
  ];
  for (const [toolCall, options] of asked) {
    const answer = ask(toolCall, options);
    await expect.poll(() => editor.dialogs.length, { message: JSON.stringify(toolCall) }).toBe(1);
    editor.dialogs.pop().choose("reject_always");
    expect(await answer).toEqual(chose("reject_always"));
  }
});

test("an edit's card has a diff, but none of a secret file's other lines", async () => {
  const desk = await startDesk(ASK);
  const { ask } = await connect(desk.host);
  async function requestFor(file, oldText) {
    const path = desk.host.write(file, oldText);
    const answer = ask({
      kind: "edit",
      content: [{ type: "diff", path, oldText, newText: oldText.replace("1", "2") }],
    });
    const card = await desk.card();
    await card.press("allow-once");
    expect(await answer).toEqual(chose("allow_once"));
    return card.record.request;
  }
  expect((await requestFor("work/sub/a.txt", "top\nn=1\n")).changes).toMatchObject([
    { type: "edit", diff: expect.stringContaining(" top\n-n=1\n+n=2") },
  ]);
  const secret = JSON.stringify(await requestFor("work/sub/.env", "A=hunter\nn=1\n"));
  expect(secret).toContain("+n=2");
  expect(secret).not.toContain("hunter");
});

test("Gemini's title is its command, and its note says whether the folder is the session's", async () => {
  const host = startHost(CODING);
  host.write("work/sub/.git/HEAD", "ref: refs/heads/main\n");
  const { ask, editor } = await connect(host, { name: "gemini-cli" });
  const touch = (text) =>
    ask({ kind: "execute", title: "touch a", content: [{ type: "content", content: { type: "text", text } }] });
  expect(await touch("[current working directory /x] (To mark it)")).toEqual(chose("allow_once"));
  const elsewhere = touch("[in /etc] (To mark it)");
  (await editor.dialog("/etc")).choose("reject_once");
  expect(await elsewhere).toEqual(chose("reject_once"));
});

test("a command is judged in the folder that the agent names just after it asks", async () => {
  const host = startHost(CODING);
  host.write("home/.ssh/config", "");
  const { ask, update, editor } = await connect(host);
  await update({ kind: "execute", rawInput: { cwd: host.at("work/sub") } });
  const answer = ask({ rawInput: { command: "cat config" } });
  await update({ status: "in_progress" });
  await expect.poll(() => editor.updates).toHaveLength(2);
  await update({ rawInput: { command: "cat config", workdir: host.at("home/.ssh") } });
  (await editor.dialog("cat config")).choose("reject_once");
  expect(await answer).toEqual(chose("reject_once"));
});

test("a request in the form of version 2 is judged too", async () => {
  const host = startHost(CODING);
  setLists(host, { denylist: [{ pattern: "rm" }] });
  const child = wire((await startProxy(host, ["acp"])).child);
  const subjects = [
    { type: "command", command: "ls", cwd: host.at("work") },
    { type: "tool_call", toolCall: shell("rm a") },
  ];
  for (const [id, subject] of subjects.entries())
    child.send({ id, method: PERMISSION, params: { sessionId: "s1", title: "May I?", subject, options: OPTIONS } });
  expect((await child.reply(0)).result).toEqual(chose("allow_once"));
  expect((await child.reply(1)).result).toMatchObject(chose("reject_once"));
});
