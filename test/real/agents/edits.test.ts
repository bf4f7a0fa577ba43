import * as fc from "fast-check";
import { expect, test } from "vitest";
import { dialectNamed } from "../../../src/agents/dialects/index.ts";
import { startAgent } from "./rig.ts";

// A card's diff is the hook's prediction. Here the agent makes each change, with no hook, and the two are compared.

const line = fc.constantFrom("one", "two", "  three", "four  ", "$& $1 $$", "é ü", "", "\tfive");
const text = (maxLength) => fc.array(line, { maxLength }).map((lines) => lines.join("\n"));
const end = fc.constantFrom("", "\n");

/** A file, a piece of it, and a text to put in its place. */
const changes = await fc.sample(
  fc
    .record({
      bom: fc.constantFrom("", "", "", "\uFEFF"),
      eol: fc.constantFrom("\n", "\n", "\r\n"),
      head: fc.tuple(text(2), fc.constantFrom("\n", "\n", "")),
      from: fc.tuple(fc.constantFrom("", "  ", "\n"), fc.constantFrom("old", "old\nolder", "one"), end),
      tail: fc.tuple(fc.constantFrom("\n", "\n", ""), text(2), end),
      to: fc.oneof(fc.constant([]), fc.tuple(text(3), end), fc.tuple(text(3), fc.constant("\r\nnew"))),
    })
    .map(({ bom, eol, head, from, tail, to }) => ({
      before: bom + [head, from, tail].flat().join("").replaceAll("\n", eol),
      from: from.join(""),
      to: to.join(""),
    })),
  { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 150) },
);

const CALLS = {
  gemini: (file_path, { from, to }, at) =>
    at % 4 === 0
      ? { name: "write_file", input: { file_path, content: to } }
      : {
          name: "replace",
          input: { file_path, old_string: from, new_string: to, allow_multiple: at % 2 === 0, instruction: "Edit it" },
        },
  copilot: (path, { from, to }, at) =>
    at % 8 === 0
      ? { name: "create", input: { path, file_text: to } }
      : { name: "edit", input: { path, old_str: from, new_str: to } },
};

test.for([
  ["gemini", ["--approval-mode", "yolo"]],
  ["copilot", ["--allow-all-tools"]],
])("%s writes what the hook's diff says", async ([program, args]) => {
  const agent = await startAgent(program);
  const editors = await dialectNamed(program).openEditors();
  const cases = changes.map((change, at) => {
    const file = `work/${at}.txt`;
    const before = at % 8 === 0 ? undefined : change.before;
    if (before !== undefined) agent.write(file, before);
    const call = CALLS[program](agent.at(file), change, at);
    return { ...change, file, call, after: editors[call.name](call.input, () => before)?.edits[0].after };
  });
  const predicted = cases.filter(({ after }) => after !== undefined);
  expect(predicted.length).toBeGreaterThan(cases.length / 2);

  const script = agent.script(predicted.map(({ call }) => call));
  const { stderr } = await agent.headless(script, args);
  expect(script.finished, stderr).toBe(true);
  const written = predicted.map(({ file, before, from, to, after }) => ({
    before,
    from,
    to,
    after,
    real: agent.read(file),
  }));
  expect(written.filter(({ after, real }) => after !== real).map((each) => JSON.stringify(each))).toEqual([]);
});
