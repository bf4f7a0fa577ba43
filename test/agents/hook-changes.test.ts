import { execFileSync } from "node:child_process";
import { rmSync, symlinkSync, writeFileSync } from "node:fs";
import { applyPatch } from "diff";
import * as fc from "fast-check";
import { beforeEach, describe, expect, test } from "vitest";
import { editors as claude } from "../../src/agents/dialects/claude-code-edits.ts";
import { editors as codex } from "../../src/agents/dialects/codex-edits.ts";
import { previewEdits } from "../../src/agents/hooks/changes.ts";
import { requestSchema } from "../../src/model/request-schema.ts";
import { makeMachine } from "../policy/machine.ts";

let machine = null;
let path = "";
beforeEach(() => {
  machine = makeMachine();
  path = machine.at("work/a.txt");
  return machine.remove;
});

const preview = (editor, input) => previewEdits(editor, input, { folder: machine.at("work"), isSecret: () => false });
const edit = (old_string, new_string, more) =>
  preview(claude.Edit, { file_path: path, old_string, new_string, ...more });
const write = (content) => preview(claude.Write, { file_path: path, content });
const patch = (...lines) =>
  preview(codex.apply_patch, { command: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n") });
const applied = (before, { diff }) => applyPatch(before, `${diff}\n`, { autoConvertLineEndings: false });
const numbered = (count) => Array.from({ length: count }, (_, at) => `line ${at + 1}\n`).join("");

/** Lines that a diff or a patch could take for its own syntax. */
const line = fc.constantFrom(
  ...[
    "",
    "a",
    "b",
    "\ta",
    " a ",
    "-a",
    "+a",
    "-- a/x",
    "++ b/x",
    "@@ -1 +1 @@",
    "\\ No newline",
    "$&",
    "é😀",
    "\u2028",
  ],
);
const lines = fc.array(line, { maxLength: 12 });
const eol = fc.constantFrom("\n", "\r\n");
const text = fc.tuple(lines, eol, fc.boolean()).map(([all, end, isEnded]) => all.join(end) + (isEnded ? end : ""));
const RUNS = { seed: 14, numRuns: 200 };

describe("applying the diff gives the tool's result", () => {
  test("for a write", () => {
    const property = fc.property(fc.option(text), text, (before, content) => {
      if (before === null) rmSync(path, { force: true });
      else writeFileSync(path, before);
      const { changes, rest } = write(content);
      expect(changes).toMatchObject([{ path, type: before === null ? "create" : "overwrite" }]);
      expect(applied(before ?? "", changes[0])).toBe(content);
      expect(rest).toEqual({});
      requestSchema.parse({ kind: "plugin", title: "Write", changes });
    });
    fc.assert(property, RUNS);
  });

  test("for an edit, which keeps the file's line ends and byte order mark", () => {
    const parts = fc.array(lines, { minLength: 2, maxLength: 4 });
    const property = fc.property(parts, lines, eol, fc.constantFrom("", "\uFEFF"), (between, added, end, bom) => {
      const file = (middle) => bom + `${between.map((part) => part.join("\n")).join(middle)}\n`.replaceAll("\n", end);
      const to = `<${added.join("\n")}`;
      writeFileSync(path, file("OLD\nTEXT"));
      const { changes } = edit("OLD\nTEXT", to, { replace_all: between.length > 2 });
      expect(applied(file("OLD\nTEXT"), changes[0])).toBe(file(to));
    });
    fc.assert(property, RUNS);
  });

  test("for a patch", () => {
    const chunk = fc.record({ skipped: lines, removed: lines, added: lines, isAnchored: fc.boolean() });
    const property = fc.property(fc.array(chunk, { minLength: 1, maxLength: 4 }), eol, (chunks, end) => {
      const file = (side) =>
        chunks
          .flatMap((each, at) => [...each.skipped, `start ${at}`, ...each[side], "end"])
          .map((each) => each + end)
          .join("");
      const body = chunks.flatMap(({ removed, added, isAnchored }, at) => [
        ...(isAnchored ? [`@@ start ${at}`] : ["@@", ` start ${at}`]),
        ...removed.map((each) => `-${each}`),
        ...added.map((each) => `+${each}`),
        " end",
      ]);
      writeFileSync(path, file("removed"));
      const { changes } = patch("*** Update File: a.txt", ...body);
      expect(changes).toMatchObject([{ path: "a.txt", type: "edit" }]);
      expect(applied(file("removed"), changes[0])).toBe(file("added"));
    });
    fc.assert(property, RUNS);
  });
});

describe("an edit", () => {
  test("that deletes text takes its line break along", () => {
    writeFileSync(path, "a\nb\nc\n");
    expect(edit("b", "").changes[0].diff).toBe("@@ -1,3 +1,2 @@\n a\n-b\n c");
  });

  test("in several steps starts each from the one before", () => {
    writeFileSync(path, "a\n");
    const edits = [
      { old_string: "a", new_string: "b" },
      { old_string: "b", new_string: "c" },
    ];
    expect(preview(claude.MultiEdit, { file_path: path, edits }).changes[0].diff).toBe("@@ -1,1 +1,1 @@\n-a\n+c");
  });

  test("of a notebook shows the cell's source, and keeps the cell's id in sight", () => {
    writeFileSync(path, JSON.stringify({ cells: [{ id: "c1", source: ["a\n", "b"] }] }));
    const { changes, rest } = preview(claude.NotebookEdit, { notebook_path: path, cell_id: "c1", new_source: "a\nc" });
    expect([changes[0].diff, rest]).toEqual(["@@ -1,2 +1,2 @@\n a\n-b\n+c", { cell_id: "c1" }]);
  });

  test("keeps input that the diff does not show", () => {
    writeFileSync(path, "a\n");
    expect(edit("a", "b", { mode: "0777" }).rest).toEqual({ mode: "0777" });
  });

  test.each([
    ["no match", "b\n"],
    ["two matches", "a\na\n"],
    ["mixed line ends", "a\r\nb\n"],
  ])("with %s is shown as its input", (_, before) => {
    writeFileSync(path, before);
    expect(edit("a", "c")).toEqual({ rest: { file_path: path, old_string: "a", new_string: "c" } });
  });
});

describe("a patch", () => {
  beforeEach(() => {
    for (const name of ["a", "b", "c"]) machine.write(`work/${name}.txt`, `${name}\n`);
  });

  test("gives each file's change, and names a move", () => {
    const { changes, rest } = patch(
      ...["*** Add File: new/n.txt", "+n", "*** Add File: b.txt", "+B", "*** Delete File: c.txt"],
      ...["*** Update File: a.txt", "*** Move to: d.txt", "@@", "-a", "+A", "*** End of File"],
    );
    expect(changes.map(({ path, type, diff }) => [path, type, ...diff.split("\n").slice(1)])).toEqual([
      ["new/n.txt", "create", "+n"],
      ["b.txt", "overwrite", "-b", "+B"],
      ["c.txt", "delete", "-c"],
      ["a.txt", "edit", "-a", "+A"],
    ]);
    expect(rest).toEqual({ moves: '"a.txt" to "d.txt"' });
  });

  test("shows the file that a move replaces", () => {
    expect(patch("*** Update File: a.txt", "*** Move to: b.txt", "@@", "-a", "+A").changes).toMatchObject([
      { path: "a.txt", type: "delete" },
      { path: "b.txt", type: "overwrite", diff: "@@ -1,1 +1,1 @@\n-b\n+A" },
    ]);
  });

  test.each([
    ["an indented header", ["*** Update File: a.txt", "-a", " *** Delete File: b.txt"]],
    ["one file twice", ["*** Update File: a.txt", "-a", "+b", "*** Delete File: ./a.txt"]],
    ["two chunks that add at the end", ["*** Update File: a.txt", "@@", "+b", "@@", " a", "+c"]],
    ["a loose match", ["*** Update File: a.txt", "-a ", "+b"]],
    ["a path with ..", ["*** Delete File: sub/../a.txt"]],
    ["a missing file", ["*** Delete File: gone.txt"]],
    ["a line with no sign", ["*** Add File: n.txt", "+a", "b"]],
    ["text before its first file", ["hello", "*** Delete File: a.txt"]],
  ])("with %s is shown whole", (_, body) => {
    expect(patch(...body)).toEqual({ rest: { command: expect.stringContaining(body.join("\n")) } });
  });
});

test.each([
  ["is not UTF-8 text", () => writeFileSync(path, Buffer.of(0xe9, 10))],
  ["is not UTF-8 text", () => writeFileSync(path, "a\0b")],
  ["is too large", () => writeFileSync(path, "a\n".repeat(2_100_000))],
  ["has very long lines", () => writeFileSync(path, "a".repeat(20_000))],
  ['is a link to "elsewhere"', () => symlinkSync("elsewhere", path)],
  ["is not a regular file", () => execFileSync("mkfifo", [path])],
  ["may hold secrets", () => writeFileSync(path, "-----BEGIN OPENSSH PRIVATE KEY-----\n")],
  ["may hold secrets", () => writeFileSync(path, "password: hunter2\n")],
])("a write over a file that %s is shown as its input, with that reason", (cause, make) => {
  make();
  const note = `There is no diff, since the existing "${path}" ${cause}`;
  expect(write("new\n")).toEqual({ rest: { file_path: path, content: "new\n" }, note });
});

test("a path through a linked folder is shown as the file that it reaches", () => {
  symlinkSync(machine.at("home"), machine.at("work/link"));
  path = machine.at("work/link/new/a.txt");
  expect(write("a")).toMatchObject({
    changes: [{ path: machine.at("home/new/a.txt") }],
    note: expect.stringContaining("through a link"),
  });
});

describe("a line beside the change", () => {
  test.each([
    "password: hunter2",
    '  "apiKey": "correct horse",',
    "DB_PASSWORD = s3cr3t # live",
    "url: postgres://app:hunter2@db/shop",
    `key: ghp_${"a1".repeat(18)}`,
  ])("stays out of the diff if it is %s", (secret) => {
    writeFileSync(path, `${secret}\nport: 1\n`);
    expect(edit("port: 1", "port: 2").changes[0].diff).toBe("@@ -2,1 +2,1 @@\n-port: 1\n+port: 2");
    expect(edit(`${secret}\nport: 1`, "port: 2").changes[0].diff).toContain(`-${secret}`);
  });

  test.each(["token: string;", "const token = next();", "if (!password) return;"])("is context if it is %s", (code) => {
    writeFileSync(path, `${code}\nport: 1\n`);
    expect(edit("port: 1", "port: 2").changes[0].diff).toContain(` ${code}`);
  });
});

test.each([
  [false, "nothing changes", numbered(20)],
  [false, "lines are added far from it", `top\n${numbered(20)}`],
  [true, "a line beside it changes", numbered(20).replace("line 9", "if (admin)")],
  [true, "it has another match", `${numbered(20)}line 10\n`],
  [true, "the file is no longer text", `${numbered(20)}\0`],
])("an edit is stale (%s) if %s", (expected, _, later) => {
  writeFileSync(path, numbered(20));
  const { isStale } = edit("line 10", "ten", { replace_all: true });
  writeFileSync(path, later);
  expect(isStale()).toBe(expected);
});
