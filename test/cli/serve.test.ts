import { existsSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { runCli, spawnCli, startServe } from "../process.ts";
import { scratchFolder } from "../rig.ts";
import { telegramScene } from "../scene.ts";

test("with no channel and no tokens, a card is printed, and the line that it shows answers it", async () => {
  const stateDir = scratchFolder();
  writeFileSync(join(stateDir, "config.json5"), "{ server: { port: 0 } }");
  const server = spawnCli(["serve"], { stateDir });
  await expect.poll(() => server.stdout).toContain("countersign ask --");
  expect(
    ["request.token", "admin.token", "store.sqlite"].map((name) => statSync(join(stateDir, name)).mode & 0o777),
  ).toEqual([0o600, 0o600, 0o600]);

  const ask = spawnCli(["ask", "--", "rm", "-rf", "my build"], { stateDir });
  await expect.poll(() => server.stdout).toMatch(/rm -rf 'my build'.*\/approve \w+ allow-once/s);
  server.child.stdin.write(`${/\/approve \w+ allow-once/.exec(server.stdout)[0]}\n`);
  expect(await ask.ended).toMatchObject({ code: 0, stdout: "Allowed once by operator on terminal\n" });
});

test("the terminal shows a question with its numbered options, and takes the answer", async () => {
  const stateDir = scratchFolder();
  writeFileSync(join(stateDir, "config.json5"), "{ server: { port: 0 } }");
  const server = spawnCli(["serve"], { stateDir });
  await expect.poll(() => server.stdout).toContain("countersign ask --");
  const ask = spawnCli(["ask", "--question", "Where?", "--option", "eu\x1b[2J", "--option", "us"], { stateDir });
  await expect.poll(() => server.stdout).toMatch(/1: eu\\u\{001B\}\[2J.*2: us.*\/answer \w+/s);
  server.child.stdin.write(`${/\/answer \w+/.exec(server.stdout)[0]} 2\n`);
  expect(await ask.ended).toMatchObject({ code: 0, stdout: "us\n" });
  expect(server.stdout).not.toContain("\x1b");
});

test("after kill -9, a restart loses no request, counts a tap made meanwhile, and closes an expired card", async () => {
  const { fake, lead, dm, channels, card, closed, press } = await telegramScene();
  const server = await startServe({ channels: channels() });
  const records = await Promise.all([{}, {}, { timeoutMs: 4000 }].map(server.raise));
  const [waiting, tapped, expiring] = await Promise.all(records.map((record) => card(dm(lead), record)));
  await Promise.all(records.map(server.delivered));
  const justAccepted = await server.raise();
  await server.kill();

  await fake.press(lead, tapped, "deny");
  await sleep(Date.parse(records[2].expiresAt) - Date.now());
  expect(fake.messages(dm(lead)).find(({ id }) => id === expiring.id).offers).toHaveLength(3);
  await server.start();
  expect(await closed(dm(lead), tapped)).toContain("Denied");
  expect(await closed(dm(lead), expiring)).toContain("Expired");
  await card(dm(lead), justAccepted);
  expect(await Promise.all([...records, justAccepted].map(server.status))).toEqual([
    "pending",
    "denied",
    "expired",
    "pending",
  ]);
  expect(await press(lead, waiting, "allow-once")).toContain("Allowed once");
});

test("SIGTERM ends the server cleanly, even with a call waiting, and what is pending stays pending", async () => {
  const server = await startServe({ channels: (await telegramScene()).channels() });
  const record = await server.raise();
  const events = await server.ops.events();
  expect((await server.kill("SIGTERM")).code).toBe(0);
  expect(await Array.fromAsync(events)).toEqual([]);
  await server.start();
  expect(await server.status(record)).toBe("pending");
});

test("a saved config takes effect, and a bad one is reported while the old one stays", async () => {
  const { lead, oncall, dm, channels, card, press } = await telegramScene();
  const server = await startServe({ channels: channels() });
  const posted = await card(dm(lead), await server.raise());
  server.writeConfig({ channels: channels([oncall]) });
  await expect.poll(() => server.run.stderr).toContain("the config is reloaded");
  expect(await press(lead, posted, "allow-once")).toContain("not an approver");

  server.writeConfig({ channels: channels(), aprovals: {} });
  await expect.poll(() => server.run.stderr).toMatch(/aprovals.*approvals.*keeps using the previous config/);
  expect(await press(lead, posted, "allow-once")).toContain("not an approver");
  await card(dm(oncall), await server.raise());
});

test("SIGHUP reloads, and away from a terminal each log line is JSON with no secret", async () => {
  const { bot, channels } = await telegramScene();
  const server = await startServe({ channels: channels() });
  server.run.child.kill("SIGHUP");
  await expect.poll(() => server.run.stderr).toContain("the config is reloaded");
  const { stderr } = await server.kill("SIGTERM");
  expect(
    stderr
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toContainEqual({
    level: "info",
    time: expect.any(String),
    msg: "the config is reloaded",
  });
  expect(stderr).not.toContain(bot.config.botToken);
});

test("a bad config stops a start with exit code 2, and names the file, the key and the fix", async () => {
  const stateDir = scratchFolder();
  writeFileSync(join(stateDir, "config.json5"), "{ server: { prot: 1 } }");
  expect(await runCli(["serve"], { stateDir })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/config\.json5.*server\.prot.*port/s),
  });
});

test("--demo raises samples in a store that it throws away", async () => {
  const stateDir = scratchFolder();
  const demo = spawnCli(["serve", "--demo"], { stateDir });
  await expect.poll(() => demo.stdout.match(/🔐/g)).toHaveLength(3);
  const [, throwaway] = /COUNTERSIGN_STATE_DIR=(\S+)/.exec(demo.stdout);
  expect(existsSync(throwaway)).toBe(true);
  demo.child.kill("SIGINT");
  await demo.ended;
  expect([throwaway, join(stateDir, "store.sqlite")].filter(existsSync)).toEqual([]);
});

test("a reload refuses a config that gives a key twice", async () => {
  const server = await startServe({});
  writeFileSync(join(server.stateDir, "config.json5"), "{ rules: [],\n rules: [] }");
  server.run.child.kill("SIGHUP");
  await expect
    .poll(() => server.run.stderr)
    .toMatch(/rules: it is given twice, on line 1 and on line 2.*keeps using the previous config/);
});
