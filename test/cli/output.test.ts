import { hostname } from "node:os";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { withoutSecrets } from "../../src/base/log.ts";
import { jsonText } from "../../src/cli/output.ts";
import { startHost } from "../agents/desk.ts";

const RAW = "a\u001b[2K\r\u009b\u202eb";
const SHOWN = "a\\u{001B}[2K\\u{000D}\\u{009B}\\u{202E}b";
const CONTROLS = /(?!\n)[\p{Cc}\p{Bidi_Control}]/u;
const ENTRY = { pattern: "/usr/bin/touch", argPattern: "^x$", commandText: `touch ${RAW}\nforged` };

test("allowlist remove shows a remembered command escaped, on one line", async () => {
  const { stdout } = await startHost({ allowlist: [ENTRY] }).run(["approvals", "allowlist", "remove", ENTRY.pattern]);
  expect(stdout).toBe(
    `Removed /usr/bin/touch (touch ${SHOWN}\\u{000A}forged) from the allowlist of every agent on this machine (${hostname()})\n`,
  );
});

test.each([
  [["approvals", "allowlist", "add", "ls", "--agent", RAW]],
  [["approvals", "allowlist", "remove", RAW]],
  [["exec-policy", "show", "--agent", RAW]],
  [["hook", "install", "codex", "--settings", RAW]],
  [["check", "--ask", RAW, "ls"]],
  [[RAW]],
  [["doctor", "--config", RAW]],
  [["init", "--from-openclaw", RAW]],
])("%j prints no control character", async (args) => {
  const { stdout, stderr } = await startHost().run(args);
  expect(stdout + stderr).toContain(SHOWN);
  expect(stdout + stderr).not.toMatch(CONTROLS);
});

test("JSON output holds the exact text, and no control character", async () => {
  const { stdout } = await startHost({ allowlist: [ENTRY] }).run(["approvals", "get"]);
  expect(JSON.parse(stdout).agents["*"].allowlist).toEqual([ENTRY]);
  expect(stdout).not.toMatch(CONTROLS);
  fc.assert(
    fc.property(fc.string({ unit: "binary" }), (text) => JSON.parse(jsonText(text + RAW)) === text + RAW),
    { seed: 10 },
  );
});

test("exec leaves its command's output alone", async () => {
  const { stdout } = await startHost({ exec: { mode: "full" } }).run(["exec", "--", "printf", "%s", RAW]);
  expect(stdout).toBe(RAW);
});

test("any logger gets escaped messages", () => {
  const lines = [];
  withoutSecrets({ warn: (line) => lines.push(line) }, () => []).warn(RAW);
  expect(lines).toEqual([SHOWN]);
});
