import * as fc from "fast-check";
import picomatch from "picomatch";
import { expect, test } from "vitest";
import { matcherFor } from "../../src/policy/allowlist.ts";

const textOf = (...pieces) => fc.string({ unit: fc.constantFrom(...pieces), minLength: 1, maxLength: 4 });
const globs = textOf("a", "b", "/", "*", "?", "**/", "{a,b}", "[ab]", "(a|b)", "|", "\\+", "+", ".", "é", "@", "!");

test("the test that spares compiling a glob never changes what it matches", () => {
  let matched = 0;
  fc.assert(
    fc.property(globs, textOf("a", "b", "/a", "+", "é"), (glob, name) => {
      const [pattern, path] = [`**/${glob}`, `/opt/${name}`];
      const executable = { path, realPath: path, spelt: path, viaPath: false };
      const matches = "entry" in matcherFor([{ pattern }])({ words: [], name, executable });
      expect(matches).toBe(picomatch(pattern, { dot: true, nonegate: true, noextglob: true })(path));
      matched += Number(matches);
    }),
    { seed: 10, numRuns: 5000 },
  );
  expect(matched).toBeGreaterThan(100);
});
