import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { flawsOf, PHONE } from "../../console/chromium.ts";
import { newLink } from "../../console/visitor.ts";
import { runCli } from "../../process.ts";
import { start } from "./rig.ts";

test("an allowlist is edited, and an edit is applied on top of someone else's change", async () => {
  const { rig, page, button, shown, visit } = await start();
  const path = join(rig.stateDir, "exec-approvals.json");
  const write = (...allowlist) => writeFileSync(path, JSON.stringify({ version: 1, agents: { main: { allowlist } } }));
  const stored = () => JSON.parse(readFileSync(path, "utf8")).agents.main.allowlist;
  write({ pattern: "rg", lastUsedAt: Date.now() - 7_500_000, lastUsedCommand: "rg TODO" });
  await visit("Policy");
  await button("main").click();
  await shown("Last used 2h ago: rg TODO");
  await button("Remove rg").click();
  await page.getByLabel("Program or command", { exact: true }).fill("git");
  await page.getByLabel("Argument pattern").fill("^status$");
  await button("Add the entry").click();

  await shown("To be added");
  write({ pattern: "rg" }, { pattern: "jq" });
  await button("Save").click();
  await shown("Nothing was saved");
  expect(stored()).toEqual([{ pattern: "rg" }, { pattern: "jq" }]);
  expect(await flawsOf(page)).toEqual([]);

  await button("Save").click();
  await shown("The policy is saved");
  expect(stored()).toMatchObject([{ pattern: "jq" }, { pattern: "git", argPattern: "^status$" }]);
});

/** Opens the Policy page on an approvals file with this content. */
async function openPolicy(content = {}, options = {}) {
  const scene = await start(options);
  const { rig, page, button, shown, visit } = scene;
  const path = join(rig.stateDir, "exec-approvals.json");
  const write = (file) => writeFileSync(path, JSON.stringify({ version: 1, ...file }));
  write(content);
  await visit("Policy");
  const field = (label) => page.getByLabel(label, { exact: true });
  await field("Security").waitFor();
  return {
    ...scene,
    write,
    field,
    stored: () => JSON.parse(readFileSync(path, "utf8")),
    cli: (...args) => runCli(args, { stateDir: rig.stateDir }),
    pick: (label, value) => field(label).selectOption(value),
    save: async (outcome = "The policy is saved") => {
      await button("Save").click();
      await shown(outcome);
    },
    onSave: (handle) =>
      page.route("**/console/policy", (route) =>
        route.request().method() === "PUT" ? handle(route) : route.fallback(),
      ),
    conflicts: () =>
      page.locator("tbody tr").evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent))),
    warnsOnLeaving: () => page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true }))),
  };
}

test.each([
  ["Security", ["allowlist", "full"]],
  ["Mode", ["auto", "full"]],
])("an undone pick of %s does not overwrite a newer value", async (label, values) => {
  const { cli, pick, save, stored, conflicts } = await openPolicy({ defaults: { security: "full", ask: "off" } });
  for (const value of values) await pick(label, value);
  await pick("Strict inline eval", "true");
  await cli("exec-policy", "set", "--security", "deny");

  await save("Nothing was saved");
  expect(await conflicts()).toEqual([
    ["Defaults: Security", "full → deny", "–"],
    ["Defaults: Strict inline eval", "–", "not set → true"],
  ]);
  await save();
  expect(stored().defaults).toEqual({ security: "deny", ask: "off", strictInlineEval: true });
});

test("Remove and then Keep does not bring back an entry that was removed elsewhere", async () => {
  const { cli, button, pick, save, stored, conflicts } = await openPolicy({ agents: { main: { allowlist: ["rg"] } } });
  for (const name of ["main", "Remove rg", "Keep rg"]) await button(name).click();
  await pick("Ask", "always");
  await cli("approvals", "allowlist", "remove", "rg", "--agent", "main");

  await save("Nothing was saved");
  expect(await conflicts()).toContainEqual(["main: rg", "removed", "–"]);
  await save();
  expect(stored().agents.main).toEqual({ ask: "always", allowlist: [] });
});

test("a field that both sides changed is shown on coming back to the page", async () => {
  const { page, write, pick, shown, visit, conflicts } = await openPolicy({}, { viewport: PHONE });
  await pick("Security", "full");
  await visit("Inbox");
  await shown("Nothing is waiting");
  write({ defaults: { security: "deny" } });
  await visit("Policy");
  await expect.poll(conflicts).toEqual([["Defaults: Security", "not set → deny", "deny → full"]]);
  expect(await flawsOf(page)).toEqual([]);
});

test("the second half of a double click does not save over a conflict", async () => {
  const { page, write, pick, button, shown, stored } = await openPolicy();
  await pick("Security", "full");
  write({ defaults: { security: "deny" } });
  await button("Save").click();
  await shown("Nothing was saved");
  await button("Save").dispatchEvent("click", { detail: 2 });
  expect(await page.getByText("Nothing was saved").count()).toBe(1);
  expect(stored().defaults).toEqual({ security: "deny" });
});

test("one save takes every tab and keeps the focus, and leaving before it brings a warning", async () => {
  const { page, button, pick, save, shown, stored, warnsOnLeaving } = await openPolicy();
  await pick("Ask", "always");
  await button("main").click();
  await pick("Security", "deny");
  await shown("2 unsaved changes in Defaults, main");
  const dialog = page.waitForEvent("dialog");
  await page.evaluate("void setTimeout(() => location.reload())");
  expect((await dialog).type()).toBe("beforeunload");
  await (await dialog).dismiss();

  await save();
  expect(stored()).toMatchObject({ defaults: { ask: "always" }, agents: { main: { security: "deny" } } });
  expect(await page.evaluate("document.activeElement.textContent")).toBe("Save");
  expect(await warnsOnLeaving()).toBe(false);
});

test("edits made while a save is in flight are kept, and so is undoing a part of it", async () => {
  const { button, field, pick, save, shown, stored, onSave } = await openPolicy();
  const gate = Promise.withResolvers();
  await onSave((route) => gate.promise.then(() => route.continue()));
  await pick("Security", "full");
  await pick("Ask fallback", "full");
  await button("Save").click();
  await pick("Ask", "always");
  await pick("Security", "");
  gate.resolve();

  await shown("2 unsaved changes in Defaults, made since the save");
  expect(stored().defaults).toEqual({ security: "full", askFallback: "full" });
  expect(await field("Ask").inputValue()).toBe("always");
  await save();
  expect(stored().defaults).toEqual({ ask: "always", askFallback: "full" });
});

test("when the reply to a save is lost, the page reads the policy back and says what happened", async () => {
  const { page, pick, save, shown, stored, onSave, warnsOnLeaving } = await openPolicy();
  await pick("Security", "deny");
  await onSave((route) => route.abort());
  await save("the policy is unchanged");
  expect(stored().defaults).toBeUndefined();

  await page.route("**/console/policy", (route) => route.abort());
  await onSave((route) => route.fetch().then(() => route.abort()));
  await save("it is not known whether the policy was saved");
  await page.unrouteAll();
  await shown("The policy is saved, though the reply was lost");
  expect(stored().defaults).toEqual({ security: "deny" });
  expect(await warnsOnLeaving()).toBe(false);
});

test("a default that agents override says so, and is not called in force", async () => {
  const { page, pick, save } = await openPolicy({
    agents: { "*": { security: "full" }, ci: { security: "allowlist" } },
  });
  await pick("Security", "deny");
  await save();
  expect(
    await page.locator(".field", { hasText: "What may run without asking" }).locator(".effective").allTextContents(),
  ).toEqual([
    "Overridden for every agent: full (approvals file: agents.*.security)",
    "Overridden for ci: allowlist (approvals file: agents.ci.security)",
  ]);
});

test("an agent shows the entries that it inherits", async () => {
  const { page, button } = await openPolicy({ agents: { "*": { allowlist: ["rg"] } } });
  await button("main").click();
  expect(await page.getByRole("region", { name: "Inherited entries" }).locator("code").allTextContents()).toEqual([
    "rg",
  ]);
  expect(await page.getByRole("region", { name: "Allowlist", exact: true }).textContent()).toContain(
    "No entries of its own",
  );
  expect(await flawsOf(page)).toEqual([]);
});

test("a mode replaces Security and Ask, as it does from the CLI", async () => {
  const before = { defaults: { security: "deny", ask: "always" } };
  const { cli, field, pick, save, stored, write } = await openPolicy(before);
  await pick("Mode", "ask");
  expect([await field("Security").inputValue(), await field("Ask").inputValue()]).toEqual(["allowlist", "on-miss"]);
  await save();
  const fromConsole = stored();
  expect(fromConsole.defaults).toEqual({ security: "allowlist", ask: "on-miss" });

  write(before);
  await cli("exec-policy", "set", "--mode", "ask");
  expect(stored()).toEqual(fromConsole);
});

test("a bad entry is refused as it is added, and a doubtful one brings a warning", async () => {
  const { page, button, field, shown } = await openPolicy();
  await button("main").click();
  await field("Program or command").fill("git status && ls");
  await button("Add the entry").click();
  await shown("an entry allows one command");
  expect(await field("Program or command").inputValue()).toBe("git status && ls");
  expect(await page.getByText("To be added").count()).toBe(0);

  await field("Program or command").fill("git");
  await field("Argument pattern").fill("^git status");
  await button("Add the entry").click();
  await shown("sees only the arguments");
  await shown("To be added");
});

/** The form and the buttons of one list. */
function listOn(page, name) {
  const region = page.getByRole("region", { name, exact: true });
  const field = (label) => region.getByLabel(label, { exact: true });
  return {
    field,
    async add(pattern, reason = "") {
      await field("Command or tool").fill(pattern);
      await field("Reason").fill(reason);
      await field("Reason").press("Enter");
    },
  };
}

test("the lists, a command, a tool and the preset are stored as the CLI stores them", async () => {
  const { page, cli, button, field, pick, save, shown, stored, write } = await openPolicy(
    {},
    { viewport: PHONE, colorScheme: "dark" },
  );
  const added = (count) => shown(`${count} unsaved change`);
  await button("main").click();
  await listOn(page, "Deny list").add("git push --force*", "Open a <b>pull request</b>");
  await added(1);
  await listOn(page, "Ask list").add(" Bash(git commit:*) ");
  await added(2);
  await field("Program or command").fill("npm test *");
  await button("Add the entry").click();
  await added(3);
  await pick("Kind", "tool");
  await field("Tool").fill("send_report");
  await button("Add the entry").click();
  await added(4);
  await pick("Preset", "coding");
  await save();
  await shown("Open a <b>pull request</b>");
  expect(await flawsOf(page)).toEqual([]);

  const withoutIds = () =>
    JSON.parse(JSON.stringify(stored().agents.main, (key, value) => (key === "id" ? undefined : value)));
  const fromConsole = withoutIds();
  write({});
  for (const args of [
    ["denylist", "add", "git push --force*", "--reason", "Open a <b>pull request</b>"],
    ["asklist", "add", " Bash(git commit:*) "],
    ["allowlist", "add", "npm test *"],
    ["allowlist", "add", "send_report", "--tool"],
  ])
    await cli("approvals", ...args, "--agent", "main");
  expect(fromConsole).toEqual({ ...withoutIds(), preset: "coding" });
});

test("a deny entry that could never match is refused with the cause", async () => {
  const { page, button, shown } = await openPolicy();
  await button("main").click();
  await listOn(page, "Deny list").add("^git push.*");
  await shown("it is not a regular expression");
  await shown("No unsaved changes");
});

test("a reason is changed or cleared, and a conflict keeps both sides' entries", async () => {
  const denylist = [
    { pattern: "git push*", reason: "old" },
    { pattern: "rm *", reason: "old" },
  ];
  const { page, cli, button, save, shown, stored, conflicts } = await openPolicy({
    agents: { main: { denylist, asklist: ["rm *"] } },
  });
  const { field } = listOn(page, "Deny list");
  await button("main").click();
  for (const [count, pattern, reason] of [
    [1, "git push*", "mine"],
    [2, "rm *", ""],
  ]) {
    await button(`Edit the reason of ${pattern} on the deny list`).click();
    expect(await field("Reason").inputValue()).toBe("old");
    await field("Reason").fill(reason);
    await page.keyboard.press("Enter");
    await shown(`${count} unsaved change`);
  }
  await button("Remove rm * on the ask list").click();
  await cli("approvals", "denylist", "add", "git push*", "--reason", "theirs", "--agent", "main");
  await cli("approvals", "asklist", "add", "git commit*", "--agent", "main");

  await save("Nothing was saved");
  expect(await conflicts()).toEqual([
    ["main: git commit* on the ask list", "added", "–"],
    ["main: git push* on the deny list", "changed, with the reason: theirs", "changed, with the reason: mine"],
    ["main: rm * on the deny list", "–", "changed"],
    ["main: rm * on the ask list", "–", "removed"],
  ]);
  await save();
  const rules = (list) => stored().agents.main[list].map(({ pattern, reason }) => [pattern, reason]);
  expect(rules("denylist")).toEqual([
    ["git push*", "mine"],
    ["rm *", undefined],
  ]);
  expect(rules("asklist")).toEqual([["git commit*", undefined]]);
});

test("Edit fills the form before it takes a key, so nothing typed is overwritten", async () => {
  const { page, button } = await openPolicy({ agents: { main: { denylist: [{ pattern: "rm *", reason: "old" }] } } });
  await button("main").click();
  const focusedText = await button("Edit the reason of rm * on the deny list").evaluate(async (edit) => {
    edit.click();
    await Promise.resolve();
    return document.activeElement.value;
  });
  expect(focusedText).toBe("old");
  expect(await listOn(page, "Deny list").field("Command or tool").inputValue()).toBe("rm *");
});

const signOut = async (page) => {
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByText("Sign in with a link").waitFor();
};

test.each([
  ["this tab signs out", false, true],
  ["another tab signs out", true, true],
  ["another tab signs in anew", true, false],
])("a draft and its warnings end when %s", async (_, isOtherTab, signsOut) => {
  const { rig, page, field, pick, save, shown, visit, write, warnsOnLeaving } = await openPolicy();
  await pick("Security", "full");
  write({ defaults: { ask: "always" } });
  await save("Nothing was saved");
  await page.route("**/console/session", (route) => route.abort(), { times: 1 });
  await page.getByRole("button", { name: "Sign out" }).click();
  await shown("You are still signed in");

  const tab = isOtherTab ? await page.context().newPage() : page;
  if (isOtherTab) await tab.goto(rig.url);
  if (signsOut) await signOut(tab);
  await tab.goto(await newLink(rig));
  await tab.getByText("Nothing is waiting").waitFor();

  await visit("Policy");
  await shown("No unsaved changes");
  expect(await field("Security").inputValue()).toBe("");
  expect(await page.getByText(/Nothing was saved|changed elsewhere|You are still signed in/).count()).toBe(0);
  expect(await warnsOnLeaving()).toBe(false);
});
