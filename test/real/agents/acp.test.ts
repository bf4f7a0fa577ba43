import { expect, onTestFinished, test } from "vitest";
import { openEditor } from "../../proxies/sides.ts";
import { startAgent } from "./rig.ts";

test.for([
  ["opencode", "acp", (filePath) => ({ name: "write", input: { filePath, content: "hello\n" } })],
  ["gemini", "--acp", (file_path) => ({ name: "write_file", input: { file_path, content: "hello\n" } })],
])(
  "%s runs what the policy, chat or the editor allows, not what is denied, and hears why",
  async ([program, flag, write]) => {
    const agent = await startAgent(program, { config: { tools: { exec: { mode: "ask" } } } });
    await agent.countersign("approvals", "allowlist", "add", "mkdir");
    const child = agent.spawn(["countersign", "acp", "--", program, flag], {
      env: { OPENCODE_PERMISSION: '{"edit":"ask"}' },
    });
    onTestFinished(() => void child.stdin.end());
    child.stderr.resume();
    const editor = await openEditor({ input: child.stdout, output: child.stdin }, agent.at("work"));

    const commands = ["mkdir by-policy", "touch by-chat", "touch by-editor", "touch denied"];
    const script = agent.script(
      write(agent.at("work/note.txt")),
      ...commands.map((command) => agent.shell(command, "To leave a mark")),
    );
    const turn = editor.prompt(script.prompt);
    const edit = await agent.card("note.txt");
    expect(edit.record.request.changes).toMatchObject([{ type: "create", diff: expect.stringContaining("+hello") }]);
    await edit.press("allow-once");

    const first = await agent.card("touch by-chat");
    expect(first.record.request).toMatchObject({ command: "touch by-chat", cwd: agent.at("work"), warnings: [] });
    const dialog = await editor.dialog("touch by-chat");
    await first.press("allow-once");

    const second = await agent.card("touch by-editor");
    expect(dialog.signal.aborted).toBe(true);
    (await editor.dialog("touch by-editor")).choose("allow_once");
    await second.closed();
    expect((await agent.server.ops.get(second.record.id)).deskAnswer).toMatchObject({ place: "editor", allowed: true });

    await (await agent.card("touch denied")).deny("Not today");
    await turn;
    expect(commands.map((command) => agent.exists(`work/${command.split(" ")[1]}`))).toEqual([true, true, true, false]);
    for (const { record } of [first, second])
      await expect.poll(async () => (await agent.server.ops.get(record.id)).run).toMatchObject({ state: "finished" });
    expect(editor.dialogs).toHaveLength(4);
    expect(agent.read("work/note.txt")).toBe("hello\n");

    const next = agent.script();
    await editor.prompt(next.prompt);
    expect(JSON.stringify(next.request)).toContain("Not today");
  },
);
