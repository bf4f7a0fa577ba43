import { existsSync, rmSync, symlinkSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { startRig } from "../rig.ts";
import { deadUrl, listen, startDesk, startHost } from "./desk.ts";

const DID_NOT_RUN = "The command did not run, so there is no output.";

async function expectRefusal(ended, reason) {
  const { code, stdout, stderr } = await ended;
  expect({ code, stdout }, stderr).toEqual({ code: 126, stdout: "" });
  expect(stderr).toContain(DID_NOT_RUN);
  expect(stderr).toMatch(reason);
}

describe("a command that the policy allows", () => {
  test("runs with no server, and its entry notes the use", async () => {
    const host = startHost();
    expect(await host.run(["approvals", "allowlist", "add", "ls"])).toMatchObject({ code: 0, stderr: "" });
    expect(await host.run(["exec", "--", "ls"])).toEqual({ code: 0, stdout: "sub\n", stderr: "" });
    expect(JSON.parse(host.read("state/exec-approvals.json")).agents["*"].allowlist).toMatchObject([
      {
        pattern: "ls",
        lastUsedAt: expect.any(Number),
        lastUsedCommand: "ls",
        lastResolvedPath: expect.stringMatching(/^\//),
      },
    ]);
  });

  test("gets its exact arguments, folder and standard streams, and gives its exit code", async () => {
    const host = startHost({ allowlist: ["tool"] });
    host.program("bin/tool", 'cat; printf "[%s]" "$@" "$PWD" "$LANG" >&2; exit 7');
    const args = ["exec", "--cwd", "sub", "--env", "LANG=C", "--", "tool", "a b", "$HOME", "", "--config"];
    expect(await host.run(args, { input: "piped" })).toEqual({
      code: 7,
      stdout: "piped",
      stderr: `[a b][$HOME][][--config][${host.at("work/sub")}][C]`,
    });
  });

  test("gets the signals that exec gets", async () => {
    const host = startHost({ allowlist: ["tool"] });
    host.program("bin/tool", "trap 'echo caught' USR2; echo ready; while :; do sleep 0.05; done");
    const run = host.spawn(["exec", "--", "tool"]);
    await expect.poll(() => run.stdout).toContain("ready");
    run.child.kill("SIGUSR2");
    await expect.poll(() => run.stdout).toContain("caught");
    run.child.kill("SIGTERM");
    expect((await run.ended).code).toBe(143);
  });

  test("is not steered by shell functions, startup files or overrides in the environment", async () => {
    const host = startHost({ allowlist: ["ls"] });
    const env = { "BASH_FUNC_ls%%": "() { echo function; }", BASH_ENV: host.write("home/startup", "echo startup") };
    host.program("home/ls", "echo look-alike");
    const { stdout, stderr } = await host.run(["exec", "--env", `PATH=${host.at("home")}`, "--", "ls"], { env });
    expect(stdout).toBe("sub\n");
    expect(stderr).toContain("will not get PATH");
  });
});

describe("a command that needs a person", () => {
  test("runs after Allow, and the card and the event stream show its exit code", async () => {
    const { host, card, rig } = await startDesk();
    host.program("bin/deploy", 'echo "to $1 as $STAGE"; exit 3');
    const events = await rig.ops.events();
    const run = host.spawn(["exec", "--env", "STAGE=blue", "--", "deploy", "prod"]);
    const shown = await card();
    expect(shown.text).toContain("deploy prod");
    expect(shown.text).toContain("STAGE=blue");
    expect(run.stdout).toBe("");

    await shown.press("allow-once");
    expect(await run.ended).toMatchObject({ code: 3, stdout: "to prod as blue\n" });
    await shown.shows("exit code 3");
    for await (const { type, approval } of events) {
      if (type !== "exec.run.finished") continue;
      expect(approval).toMatchObject({ id: shown.record.id, run: { state: "finished", exitCode: 3 } });
      break;
    }
    expect(existsSync(host.at("state/exec-approvals.json"))).toBe(false);
  });

  test("shows as running while it takes long", async () => {
    const { host, card } = await startDesk();
    const run = host.spawn(["exec", "--", "cat"], { fastClock: true });
    const shown = await card();
    await shown.press("allow-once");
    await shown.shows("running");
    run.child.stdin.end();
    await shown.shows("exit code 0");
  });

  test("runs unasked after Always, but not with other arguments, in another folder or for another agent", async () => {
    const { host, card, requests, policyChanges } = await startDesk();
    host.program("bin/deploy", "echo deployed");
    const run = host.spawn(["exec", "--", "bash -c 'deploy prod'"]);
    const shown = await card();
    expect(shown.text).toContain(`${host.at("bin/deploy")} prod in ${host.at("work")}`);
    await shown.press("allow-always");
    expect((await run.ended).code).toBe(0);

    expect(await host.run(["exec", "--", "deploy", "prod"])).toEqual({ code: 0, stdout: "deployed\n", stderr: "" });
    expect(await requests()).toHaveLength(1);
    expect(await policyChanges()).toContain(`Approval ${shown.record.shortId} added to the allowlist of agent main`);
    for (const args of [
      ["deploy test"],
      ["bash -c whoami"],
      ["--cwd", "sub", "deploy prod"],
      ["--agent", "ci", "deploy prod"],
    ]) {
      const again = host.spawn(["exec", ...args]);
      await (await card()).press("deny");
      await expectRefusal(again.ended, /denied/);
    }
  });

  test("is not offered Always if it cannot be remembered, and a reason for Deny reaches the caller", async () => {
    const { host, card, type } = await startDesk();
    const run = host.spawn(["exec", "--", "echo hello > out"]);
    const { offers, record } = await card();
    expect(offers).toEqual(["allow-once", "deny"]);
    await type(`/approve ${record.shortId} deny not on a Friday`);
    await expectRefusal(run.ended, /denied by .*: not on a Friday/);
    expect(existsSync(host.at("work/out"))).toBe(false);
  });

  test.each(["SIGINT", "SIGKILL"])("has its card withdrawn when exec gets %s", async (signal) => {
    const { host, card, rig } = await startDesk();
    const run = host.spawn(["exec", "--", "ls"]);
    const { record } = await card();
    await expect.poll(() => run.stderr).toContain(record.shortId);
    run.child.kill(signal);
    await expect.poll(() => rig.status(record)).toBe("withdrawn");
    expect((await run.ended).stdout).toBe("");
  });

  test("does not run when nobody answers, whatever askFallback says", async () => {
    const { host } = await startDesk({ exec: { askFallback: "full" } });
    await expectRefusal(host.run(["exec", "--timeout", "2s", "--", "ls"]), /expired before anyone answered/);
  });
});

describe("what was approved is what runs", () => {
  const edit = (path) => (host) => host.program(path, "echo edited");

  test.each([
    ["a script that was edited", "sh job.sh", edit("work/job.sh"), /job\.sh has changed/],
    [
      "a script behind cd and a wrapper",
      "cd sub && nice sh job.sh",
      edit("work/sub/job.sh"),
      /sub\/job\.sh has changed/,
    ],
    ["a script behind npx", "npx tsx job.sh", edit("work/job.sh"), /job\.sh has changed/],
    ["a program that was edited", "deploy", edit("bin/deploy"), /deploy has changed/],
    ["a look-alike earlier on PATH", "ls | deploy", edit("early/deploy"), /deploy now leads to .*early\/deploy/],
    ["a look-alike of a script's interpreter", "./viaenv", edit("early/deploy"), /deploy now leads to/],
    ["a program that has appeared", "ls; later", edit("bin/later"), /later now leads to .* led to nothing/],
    ["a policy that now denies", "deploy", (host) => host.configure({ mode: "deny" }), /security is deny/],
    [
      "a folder that now leads elsewhere",
      "deploy",
      (host) => {
        rmSync(host.at("link"));
        symlinkSync(host.at("home"), host.at("link"));
      },
      /The folder is now/,
    ],
  ])("%s is refused", async (_name, command, change, reason) => {
    const { host, card } = await startDesk();
    for (const path of ["work/job.sh", "work/sub/job.sh", "bin/deploy", "bin/npx", "work/node_modules/.bin/tsx"]) {
      host.program(path, "echo approved");
    }
    host.write("work/viaenv", "#!/usr/bin/env deploy\n", 0o755);
    symlinkSync(host.at("work"), host.at("link"));
    const run = host.spawn(["exec", "--cwd", host.at("link"), "--", command]);
    const shown = await card();
    change(host);
    await shown.press(shown.offers.includes("allow-always") ? "allow-always" : "allow-once");
    await expectRefusal(run.ended, reason);
    await shown.shows("did not run");
    expect(existsSync(host.at("state/exec-approvals.json"))).toBe(false);
  });

  test.each([
    ["a changed plan", (rig, id, plan) => rig.agent.redeem(id, { ...plan, scripts: ["other"] }), /redeemed: .*scripts/],
    [
      "a second redemption",
      (rig, id, plan) => rig.agent.redeem(id, plan).then(() => rig.agent.redeem(id, plan)),
      /already/i,
    ],
  ])("%s is refused", async (_name, redeem, reason) => {
    const { host, card, rig } = await startDesk();
    const proxy = await listen(async (request, response) => {
      const body = await buffer(request);
      const id = /([^/]+)\/redeem$/.exec(request.url)?.[1];
      const passOn = () =>
        rig.call(request.method, request.url, {
          body: body.length ? JSON.parse(body) : undefined,
          token: host.env.COUNTERSIGN_TOKEN,
        });
      if (!id) return response.end(await (await passOn()).text());
      const { problem } = await redeem(rig, id, JSON.parse(body).plan).catch((error) => error);
      response.writeHead(problem.status, { "content-type": "application/problem+json" }).end(JSON.stringify(problem));
    });
    host.connect(proxy.url);
    const run = host.spawn(["exec", "--", "ls"]);
    await (await card()).press("allow-once");
    await expectRefusal(run.ended, reason);
  });

  test.each([
    ["npm run build", /a package script/],
    ["python3 -c 'print(1)'", /inline code/],
    ["python3 -m http.server", /a module/],
    ["node --require ./hook.js app.js", /more code through --require/],
    ["node --unheard-of app.js other.js", /makes uncertain/],
    ["node missing.js", /not a file that can be found/],
    ["npm exec node app.js --package=other", /its options hide/],
    ["npx not-installed", /may be downloaded/],
    ["npx python3 app.js", /may be downloaded/],
    ["cat app.js | sh", /cannot be read beforehand/],
  ])("%s has no one file to bind, so it is refused and the allowlist is named", async (command, reason) => {
    const host = startHost();
    for (const path of ["bin/npm", "bin/npx", "bin/python3", "bin/node", "work/app.js"]) host.program(path, "echo ran");
    await expectRefusal(host.run(["exec", "--", command]), new RegExp(`${reason.source}.*allowlist`));
  });

  test("inline code is asked about under strictInlineEval, and never remembered", async () => {
    const { host, card } = await startDesk({ exec: { strictInlineEval: true } });
    host.program("bin/python3", 'echo "$2"');
    const run = host.spawn(["exec", "--", "python3", "-c", "print(1)"]);
    const shown = await card();
    expect(shown.offers).toEqual(["allow-once", "deny"]);
    await shown.press("allow-once");
    expect(await run.ended).toMatchObject({ code: 0, stdout: "print(1)\n" });
  });
});

describe("when nobody can be reached", () => {
  test.each([
    ["deny", "ls", false],
    ["allowlist", "ls", true],
    ["allowlist", "pwd", false],
    ["full", "pwd", true],
    ["full", "bash -lc pwd", false],
  ])("askFallback %s: %s runs is %s", async (askFallback, command, runs) => {
    const host = startHost({ exec: { ask: "always", askFallback }, allowlist: ["ls"] });
    host.connect(await deadUrl());
    const { code, stderr } = await host.run(["exec", "--", command]);
    expect(code).toBe(runs ? 0 : 126);
    expect(stderr).toContain("cannot be reached");
  });

  test("a request that no destination takes is reported as that, and falls back", async () => {
    const { host, rig } = await startDesk();
    const { url } = await startRig({ channels: { terminal: { enabled: false } } });
    await rig.stop();
    host.connect(url);
    await expectRefusal(host.run(["exec", "--", "ls"]), /could not be delivered/);
    host.configure({ askFallback: "full" });
    expect(await host.run(["exec", "--", "ls"])).toMatchObject({ code: 0, stdout: "sub\n" });
  });

  test("a server that refuses the token is not out of reach", async () => {
    const { host, rig } = await startDesk({ exec: { askFallback: "full" } });
    host.connect(rig.url, "wrong-token");
    await expectRefusal(host.run(["exec", "--", "ls"]), /could not be raised/);
  });
});

describe("in auto mode", () => {
  const reviewer = (command, timeoutMs) => ({ exec: { mode: "auto", reviewer: { command, timeoutMs } } });

  test("the reviewer reads the plan, and its allow is for once", async () => {
    const host = startHost(reviewer("cat > plan.json; echo 'allow: only lists'"));
    expect(await host.run(["exec", "--", "ls", "-A"])).toMatchObject({ code: 0, stdout: "sub\n" });
    expect(JSON.parse(host.read("state/plan.json"))).toMatchObject({
      command: "ls -A",
      argv: ["ls", "-A"],
      cwd: host.at("work"),
      executables: [{ name: "ls" }],
    });
    expect(existsSync(host.at("state/exec-approvals.json"))).toBe(false);
  });

  test("the reviewer's denial reaches the caller with its reason", async () => {
    const host = startHost(reviewer(["echo", "deny", "too risky"]));
    await expectRefusal(host.run(["exec", "--", "ls"]), /The reviewer denied it: too risky/);
  });

  test.each([
    ["echo ask not sure", undefined, "not sure"],
    ["echo allow; exit 1", undefined, "exit code 1"],
    ["echo allowed?", undefined, "did not start with"],
    ["echo allow; sleep 600", 200, "did not answer within 200 ms"],
    [["no-such-reviewer"], undefined, "could not be started"],
  ])("a reviewer that runs %j leaves it to a person", async (command, timeoutMs, warning) => {
    const { host, card } = await startDesk(reviewer(command, timeoutMs));
    host.spawn(["exec", "--", "ls"]);
    expect((await card()).text).toContain(warning);
  });

  test.each(["sh -c ls", "A=1 ls", "env A=1 ls", "busybox ls", "command ls", "$X", "ls $(ls)"])(
    "%s skips the reviewer",
    async (command) => {
      const host = startHost(reviewer("echo allow"));
      host.program("bin/busybox");
      await expectRefusal(host.run(["exec", "--", command]), /Nobody could be asked/);
    },
  );
});
