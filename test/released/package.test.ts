import { isAscii } from "node:buffer";
import { execFile } from "node:child_process";
import { cpSync, globSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { contractCases } from "../../src/testing/index.ts";
import { makeMachine } from "../policy/machine.ts";
import { startRig, TOKENS } from "../rig.ts";

const EXPORTS = {
  countersign: {
    values: "ApiError ConfigError UnreachableError createClient createForwarder",
    types: `ApprovalEvent ApprovalPage ApprovalQuery ApprovalRecord ApprovalRequest Client Decision Forwarder
      ForwarderOptions Logger Plan Problem Run Status`,
  },
  "countersign/channel": {
    values: "ChannelError REACTIONS configId configUrl plainText z",
    types: `Action Adapter Address ApproverRule Block ButtonEvent CardFacts ChatEvent Connection Conversation Decision
      Fault Host Kind Log Message MessageRef Pacing PostOptions PostedEvent Rate ReactionEvent Reply Sender Session
      State Status TextEvent WebhookRequest WebhookResponse`,
  },
  "countersign/testing": {
    values: "contractCases",
    types: "ContractCase ContractOptions FakeBot FakeChat FakeFault FakePerson FakePlatform SeenMessage",
  },
};

const root = join(import.meta.dirname, "../..");
const released = join(import.meta.dirname, "0.1.0");
const tool = (name) => join(root, "node_modules/.bin", name);

/** A user's project, with today's build installed in it. */
const project = mkdtempSync(join(tmpdir(), "countersign-released-"));
const installed = join(project, "node_modules/countersign");

/** Returns standard output, which is also where tsc and the test runner say what failed. */
function run(program, args, { input, ...options } = {}) {
  const running = promisify(execFile)(program, args, { cwd: project, ...options });
  running.child.stdin.end(input);
  return running.then(
    ({ stdout }) => stdout,
    (error) => expect.fail(`${error.message}\n${error.stdout}`),
  );
}

beforeAll(async () => {
  cpSync(join(released, "acme"), project, { recursive: true });
  writeFileSync(join(project, "package.json"), '{ "type": "module" }');
  cpSync(join(root, "package.json"), join(installed, "package.json"));
  symlinkSync(join(root, "node_modules"), join(installed, "node_modules"));
  symlinkSync(join(root, "node_modules/@types"), join(project, "node_modules/@types"));
  // The steps of `npm run build`, without the console.
  await run(tool("tsc"), ["-p", "tsconfig.build.json", "--noCheck", "--outDir", join(installed, "dist")], {
    cwd: root,
  });
  const hooks = "src/agents/hooks";
  const bundle = ["build", "-c", `${hooks}/vite.config.mjs`, "--outDir", join(installed, "dist", hooks)];
  await run(process.execPath, [tool("vite"), ...bundle], { cwd: root });
}, 180_000);

afterAll(() => rmSync(project, { recursive: true, force: true }));

test("every name that 0.1.0 exported is still exported, and its adapter still type-checks", async () => {
  const lines = Object.entries(EXPORTS).flatMap(([entry, { values, types }], index) => {
    const list = (names) => names.split(/\s+/).map((name) => `${name} as ${name}${index}`);
    return [`export { ${list(values)} } from "${entry}";`, `export type { ${list(types)} } from "${entry}";`];
  });
  writeFileSync(join(project, "names.ts"), lines.join("\n"));
  const tsconfig = { extends: join(root, "examples/acme/tsconfig.json"), include: ["names.ts", "src", "test"] };
  writeFileSync(join(project, "tsconfig.json"), JSON.stringify(tsconfig));
  expect(await run(tool("tsc"), ["--noEmit", "--rootDir", "."])).toBe("");
  expect(await run(process.execPath, ["names.ts"])).toBe("");
});

test("today's types serve wherever those of 0.1.0 did", async () => {
  cpSync(released, join(project, "0.1.0"), { recursive: true });
  cpSync(join(import.meta.dirname, "types.ts"), join(project, "types.ts"));
  symlinkSync(join(root, "node_modules/zod"), join(project, "node_modules/zod"));
  const tsconfig = { extends: join(root, "examples/acme/tsconfig.json"), include: ["types.ts"] };
  writeFileSync(join(project, "types.json"), JSON.stringify(tsconfig));
  expect(await run(tool("tsc"), ["-p", "types.json", "--noEmit", "--rootDir", "."])).toBe("");
});

test("the 0.1.0 example adapter passes today's contract suite", { timeout: 180_000 }, async () => {
  const flags = ["--import", join(root, "test/loopback-only.ts"), "--test", "--test-reporter=tap"];
  expect(await run(process.execPath, [...flags, "test/contract.ts"])).toContain(`# pass ${contractCases().length}\n`);
});

describe.each([
  ["claude-code", "claude-code", ".countersign"],
  ["codex", "codex", ".countersign"],
  ["claude-code-options", "reviewer", "state"],
  ["codex-options", "reviewer", "state"],
])("the hook command that 0.1.0 wrote in %s.json", (name, agentId, stateFolder) => {
  test("allows what is on the allowlist, and asks about anything else", async () => {
    const machine = makeMachine();
    onTestFinished(machine.remove);
    machine.write(`home/${stateFolder}/exec-approvals.json`, {
      version: 1,
      agents: { [agentId]: { allowlist: ["ls"] } },
    });
    machine.write("home/other.json5", {});
    const rig = await startRig({});

    const settings = JSON.parse(readFileSync(join(released, `hooks/${name}.json`), "utf8"));
    const command = settings.hooks.PermissionRequest[0].hooks[0].command
      .replaceAll("/home/dev", machine.at("home"))
      .replace("/usr/bin/node", process.execPath)
      .replace("/opt/countersign", installed);
    const env = {
      HOME: machine.at("home"),
      PATH: "/usr/bin:/bin",
      COUNTERSIGN_URL: rig.url,
      COUNTERSIGN_TOKEN: TOKENS.agent,
    };
    async function prompt(line) {
      const event = { hook_event_name: "PermissionRequest", cwd: machine.at("work"), tool_name: "Bash" };
      const input = JSON.stringify({ ...event, tool_input: { command: line } });
      return JSON.parse(await run("/bin/sh", ["-c", command], { env, input })).hookSpecificOutput;
    }

    expect(await prompt("ls")).toEqual({ hookEventName: "PermissionRequest", decision: { behavior: "allow" } });

    const asking = prompt("rm -r build");
    await expect.poll(async () => (await rig.ops.list()).items).toMatchObject([{ request: { agentId } }]);
    await rig.ops.decide((await rig.ops.list()).items[0].id, "deny", "not today");
    expect((await asking).decision).toEqual({ behavior: "deny", message: expect.stringContaining("not today") });
  });
});

test("the built hook gives the same answer with no code cache, a good one and a damaged one", async () => {
  const machine = makeMachine();
  onTestFinished(machine.remove);
  // The build rewrites how JSON5 reads a key's letters.
  machine.write("state/exec-approvals.json", "{ version: 1, defaults: { preset: 'coding' }, agents: { été: {} } }");
  const env = { HOME: machine.at("home"), PATH: "/usr/bin:/bin", COUNTERSIGN_STATE_DIR: machine.at("state") };
  const event = { hook_event_name: "PermissionRequest", cwd: machine.at("work"), tool_name: "Bash" };
  const input = JSON.stringify({ ...event, tool_input: { command: "ls 2>&1" } });
  const call = () => run(process.execPath, [join(installed, "dist/src/cli/bin.js"), "hook", "codex"], { env, input });

  const first = await call();
  expect(first).toContain('"allow"');
  expect(await call()).toBe(first);
  const [cache] = globSync(machine.at("state/compile-cache/*/answer.cjs.cache"));
  writeFileSync(cache, readFileSync(cache).subarray(0, 1000));
  expect(await call()).toBe(first);
  expect(readFileSync(cache).length).toBeGreaterThan(1000);
  // With any other character, each call would take longer to read it.
  expect(isAscii(readFileSync(join(installed, "dist/src/agents/hooks/answer.cjs")))).toBe(true);
});
