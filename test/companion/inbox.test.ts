import { PassThrough } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { visible } from "../../src/base/visible.ts";
import { Inbox, QUIET_MS } from "../../src/cli/companion/inbox.ts";
import { readKeyboard } from "../../src/cli/companion/keyboard.ts";
import { announcer, notifyCommand } from "../../src/cli/companion/notify.ts";
import { drawScreen } from "../../src/cli/companion/screen.ts";
import { wrap } from "../../src/cli/companion/wrap.ts";
import { UnreachableError } from "../../src/client/errors.ts";
import { runCli } from "../process.ts";
import { scratchFolder } from "../rig.ts";

const recordOf = (id, request = {}, rest = {}) => ({
  id,
  shortId: id,
  kind: request.kind ?? "exec",
  status: "pending",
  expiresAt: new Date(Date.now() + 60_000).toISOString(),
  request: { kind: "exec", command: `make ${id}`, ...request },
  allowedDecisions: ["allow-once", "allow-always", "deny"],
  votes: [],
  deliveries: [],
  ...rest,
});
const ended = (record) => ({ ...record, status: "expired" });
const LONG = { command: Array.from({ length: 100 }, (_, line) => `echo step-${line}.`).join("\n") };

/** The program without its terminal: bytes in, rows out, on a clock that the test moves. */
function desk(...records) {
  let now = 0;
  const sent = [];
  const state = { size: { columns: 80, rows: 24 }, failure: undefined };
  const decide = async (id, answer) => {
    if (state.failure) throw state.failure;
    sent.push({ id, ...answer });
    const record = ended(inbox.pending.get(id));
    inbox.update(record);
    return record;
  };
  const inbox = new Inbox(decide, () => now);
  const screen = () => stripVTControlCharacters(drawScreen(inbox, state.size).join("\n"));
  const keyboard = new PassThrough();
  readKeyboard(keyboard, (input) => {
    void inbox.take(input).then(screen);
    screen();
  });
  const wait = (ms = QUIET_MS) => {
    screen();
    now += ms;
  };
  /** Each argument arrives in a read of its own. */
  async function press(...reads) {
    for (const read of reads) {
      keyboard.write(read);
      await nextTurn();
    }
  }
  inbox.connected("ops", records);
  wait();
  return { inbox, state, sent, screen, wait, press };
}

test("a new request does not take the place of the open one", async () => {
  const { inbox, press, sent } = desk(recordOf("one"));
  inbox.update(recordOf("two"));
  await press("y");
  expect(sent).toEqual([{ id: "one", decision: "allow-once" }]);
});

test("a key that comes just as the open request ends answers nothing, drawn yet or not", async () => {
  const { inbox, press, sent, wait } = desk(recordOf("one"), recordOf("two"), recordOf("three"));
  inbox.update(ended(recordOf("one")));
  wait(QUIET_MS - 1);
  await press("y");
  wait();
  inbox.update(ended(recordOf("two")));
  await press("y");
  expect(sent).toEqual([]);
  wait();
  await press("y");
  expect(sent).toEqual([{ id: "three", decision: "allow-once" }]);
});

test("a held key answers one request", async () => {
  const { press, sent, wait } = desk(recordOf("one"), recordOf("two"));
  for (const gap of [660, ...Array(100).fill(30)]) {
    await press("y");
    wait(gap);
  }
  expect(sent.map(({ id }) => id)).toEqual(["one"]);
});

test.each([
  ["a marked paste", ["\x1b[200~y\x1b[201~"]],
  ["a marked paste in pieces", ["\x1b[200~", "y", "\x1b[201~"]],
  ["a paste that holds the closing mark", ["\x1b[200~x\x1b[201~y\x1b[201~"]],
  ["an unmarked paste", ["yes\r"]],
  ["an unmarked paste whose last piece is one key", ["ok ok", "y"]],
  ["a sentence typed in the wrong window", [..."hey, any news\r"]],
  ["a paste after the key for always", ["a", "\x1b[200~\r\x1b[201~"]],
  ["Alt-y", ["\x1by"]],
])("%s answers nothing", async (_, reads) => {
  const { press, sent, wait } = desk(recordOf("one"));
  await press(...reads);
  expect(sent).toEqual([]);
  wait();
  await press("y");
  expect(sent).toHaveLength(1);
});

test("a reason takes pasted lines as text, and is kept if it cannot be sent", async () => {
  const { press, sent, state, screen } = desk(recordOf("one"));
  await press("r", "\x1b[200~use\rstaging\x1b[201~", "!", "?", "\x7f");
  state.failure = new UnreachableError("The connection was cut");
  await press("\r");
  expect(screen()).toMatch(/may not have been recorded.*Reason: use staging!_/s);
  state.failure = undefined;
  await press("\r");
  expect(sent).toEqual([{ id: "one", decision: "deny", reason: "use staging!" }]);
});

test("typing goes nowhere once its request has ended", async () => {
  const { inbox, press, sent, wait, screen } = desk(recordOf("one"), recordOf("two"));
  await press("r", "w", "h");
  inbox.update(ended(recordOf("one")));
  wait();
  await press("y", "\r", "y");
  expect(sent).toEqual([]);
  expect(screen()).toMatch(/> two.*one: Expired/s);
});

test("only what is on offer has a key", async () => {
  const { press, sent, wait, screen } = desk(recordOf("one", {}, { allowedDecisions: ["allow-once", "deny"] }));
  expect(screen()).toContain("[y] Allow once  [n] Deny");
  for (const key of "asp") {
    await press(key, "\r");
    wait();
  }
  expect(sent).toEqual([]);
});

test("a long request can be allowed only when every line has been on the screen, at any size", async () => {
  const size = fc.record({ columns: fc.integer({ min: 20, max: 120 }), rows: fc.integer({ min: 5, max: 50 }) });
  const step = fc.oneof({ weight: 8, arbitrary: fc.constant(" ") }, fc.constantFrom("b", "y", "\x1b[F"), size);
  const grants = ["session", "project"].map((id) => ({ id, label: "echo" }));
  let allowed = 0;
  const property = fc.asyncProperty(fc.array(step, { minLength: 25, maxLength: 40 }), async (steps) => {
    const { press, sent, wait, screen, state } = desk(recordOf("one", LONG, { grants }));
    let shown = screen();
    for (const each of [...steps, "y"]) {
      if (typeof each === "string") await press(each);
      else state.size = each;
      shown += screen();
      expect(screen().split("\n").length).toBeLessThanOrEqual(state.size.rows);
      wait();
    }
    allowed += sent.length;
    if (sent.length > 0) expect(LONG.command.split("\n").filter((line) => !shown.includes(`│ ${line}`))).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
  expect(allowed).toBeGreaterThan(0);
  expect(allowed).toBeLessThan(30);
});

test("a request that is unread can be denied", async () => {
  const { press, sent } = desk(recordOf("one", LONG));
  await press("n");
  expect(sent).toEqual([{ id: "one", decision: "deny" }]);
});

test("nothing is allowed while the window is too small to show the request", async () => {
  const { inbox, state, press, sent, wait, screen } = desk();
  state.size = { columns: 30, rows: 8 };
  inbox.update(recordOf("one"));
  wait();
  await press("y");
  expect([screen(), sent]).toEqual([expect.stringContaining("Too small"), []]);
});

test("wrapping loses no character, and no row is too wide even if all but ASCII is wide", () => {
  const lines = fc.string({
    unit: fc.oneof(fc.constantFrom(" ", "a", "漢", "😀"), fc.string({ unit: "binary", maxLength: 1 })),
    size: "large",
  });
  const property = fc.property(lines, fc.integer({ min: 40, max: 100 }), (raw, columns) => {
    const line = visible(raw.replace(/[\n\t]/g, ""));
    const rows = wrap(line, columns);
    expect(rows.map((row, index) => (index === 0 ? row : row.replace(/^ {2}┆ /, ""))).join("")).toBe(line);
    expect(rows.filter((row) => !row.isWellFormed() || row.replace(/[^ -~]/gu, "..").length > columns)).toEqual([]);
  });
  fc.assert(property, { seed: 1 });
});

test("a notification's text is one argument, and neither script, option nor markup", () => {
  const text = '-e "& do shell script "x" <a href=y>\\074b';
  const [, args] = notifyCommand("darwin", text);
  expect(args).toEqual([...notifyCommand("darwin", "")[1].slice(0, -2), "--", text]);
  expect(notifyCommand("linux", text)[1].slice(-3)).toEqual([
    "--",
    "Countersign",
    '-e "&amp; do shell script "x" &lt;a href=y&gt;\\\\074b',
  ]);
});

test("each request is announced once, with secrets masked, and a burst is one notification", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const [pending, told] = [new Map(), []];
  const changed = announcer(pending, (text) => told.push(text));
  const add = (id, request?) => {
    pending.set(id, recordOf(id, request));
    changed();
    vi.advanceTimersByTime(250);
  };
  add("one", { command: "login https://me:hunter2hunter2@example.org" });
  for (const id of ["two", "three", "four", "one"]) add(id);
  vi.runAllTimers();
  expect(told).toEqual([
    expect.stringContaining("login"),
    "3 new requests. The first: An agent wants to run: make two",
  ]);
  expect(told[0]).not.toContain("hunter2");
});

test("without a terminal, the command says what to use instead", async () => {
  const { code, stderr } = await runCli(["companion"], { stateDir: scratchFolder() });
  expect([code, stderr]).toEqual([2, expect.stringContaining("needs a terminal")]);
});
