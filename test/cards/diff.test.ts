import { createHash } from "node:crypto";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { contentOf, wholeText } from "../../src/core/cards/content.ts";
import { maskDiff } from "../../src/core/cards/diff-secrets.ts";

const contentWith = (change, more) =>
  contentOf({ kind: "plugin", title: "Edit", changes: [{ path: "a.go", type: "edit", ...change }], ...more });
const shown = (diff, change) => contentWith({ diff, ...change }).diffs[0];

test("a change has its type, counts and path, and keeps its tabs", () => {
  const diff = "@@ -1 +1,2 @@\n-\told\n+\tnew\n+\tmore\u202E\n";
  expect(shown(diff)).toMatchObject({
    label: "Edits (+2 −1)",
    hunks: "@@ -1 +1,2 @@\n-\told\n+\tnew\n+\tmore\\u{202E}",
    hasEscapes: true,
  });
  expect(shown("+a", { type: "create" }).text).toBe("New file (+1 −0): a.go\n--- /dev/null\n+++ a.go\n+a");
  expect(shown("-a\n+b", { type: "overwrite" }).label).toBe("Overwrites (+1 −1)");
});

test("CRLF is said once if every line has it, and is otherwise escaped", () => {
  expect(shown("-a\r\n+b\r\n")).toMatchObject({ label: "Edits (+1 −1), CRLF", hunks: "-a\n+b", hasEscapes: false });
  expect(shown("-a\r\n+b\n").hunks).toBe("-a\\u{000D}\n+b");
  expect(shown(" a\r\n+b\r\n\\ No newline at end of file").hunks).toContain("+b\\u{000D}\n");
});

test("no line of a diff, a path or the text beside them can pass for another file's header", () => {
  const forged = "Edits (+1 −0): README.md\n--- a/README.md\n+++ b/README.md";
  const text = wholeText(contentWith({ path: `a\n${forged}`, diff: `+x\n${forged}` }, { detail: forged }), []);
  expect(text.match(/^(?:Edits|--- |\+\+\+ )/gm)).toEqual(["Edits", "--- ", "+++ "]);
});

test.each([
  "API_KEY=hunter2hunter2",
  "SECRET_KEY=hunter2hunter2",
  '  "password": "hunter2hunter2",',
  "const apiKey = 'hunter2hunter2';",
  '\tdbPassword := "hunter2hunter2"',
  "  db_password: hunter2hunter2",
  "  db_password: hunter2hunter2\r",
  "url: postgres://app:hunter2hunter2@db/main",
  "eyJhunter2hunter2.abcdefgh.abcdefgh",
])("%j is masked in added, removed and unchanged lines", (line) => {
  for (const sign of "+- ") expect(shown(`${sign}${line}\n`).hunks).toMatch(/^[+ -](?!.*hunter2).*‹secret›/);
});

test.each([
  "  token: TokenType;",
  "  token: config.token2",
  "token = readToken2(path)",
  'password = "$(rm -rf data)"',
  'token = "a/../../bin/sh"',
  '"jsonwebtoken": "someone/fork",',
  'if (token == "anything1") {',
])("%j stays in sight", (line) => expect(shown(`+${line}`).hunks).toBe(`+${line}`));

test("a setting that the change goes on to use is shown where it is added, and masked in the log", () => {
  const diff = '-token = "hunter2hunter2"\n+token = "shutdown"\n+run(token)';
  expect(shown(diff).hunks).toBe('-token = "‹secret›"\n+token = "shutdown"\n+run(token)');
  expect(maskDiff(diff)).not.toContain("shutdown");
});

test("a private key is masked, whole, from its middle or in a string, but a command between its markers is not", () => {
  const rows = ["a", "b"].map((seed) => createHash("sha384").update(seed).digest("base64"));
  const [begin, end] = ["BEGIN", "END"].map((edge) => `-----${edge} RSA PRIVATE KEY-----`);
  const added = (...lines) => shown(lines.map((line) => `+${line}`).join("\n")).hunks;
  expect(added(begin, ...rows, end, rows[0])).toBe(`+${begin}\n+‹secret›\n+‹secret›\n+${end}\n+${rows[0]}`);
  expect(added(rows[0], end)).toBe(`+‹secret›\n+${end}`);
  expect(added(`"key": "${[begin, ...rows, end].join("\\n")}"`)).toContain("-\\n‹secret›\\n‹secret›\\n-");
  expect(added(begin, "reboot", `${"/".repeat(50)}tmp/Run1`, `sh ${rows[0]}`, end)).not.toContain("‹secret›");
});

test("masking keeps every line and its sign, and changes nothing else without a mask", () => {
  const piece = fc.constantFrom("\n+", "\n-", "\n ", "\n", "\r", "token", "=", ": ", '"', "hunter2hunter2", " ", "$&");
  const signs = (diff) => diff.split("\n").map((line) => /^[ +-]?/.exec(line)[0]);
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 30, size: "max" }), (pieces) => {
      const [diff, masked] = [pieces.join(""), maskDiff(pieces.join(""))];
      expect(signs(masked)).toEqual(signs(diff));
      if (!masked.includes("‹secret›")) expect(masked).toBe(diff);
    }),
    { seed: 14, numRuns: 500 },
  );
});
