import * as fc from "fast-check";
import { expect, test } from "vitest";
import { searchFor } from "../../src/model/search.ts";

const finds = (text, command) =>
  searchFor(text)({ id: "1", shortId: "2", request: { kind: "exec", command }, votes: [] });

test.each([
  ["οδοσ", "ΟΔΟΣ"],
  ["ΟΔΟΣ", "οδοστρωτήρας"],
  ["istanbul", "İSTANBUL"],
  ["straße", "STRAẞE"],
  ["make build && make test", "make build &&\n  make test"],
  ["a\\u{202e}", "echo a\u202Eb"],
])("%j finds %j", (text, command) => expect(finds(text, command)).toBe(true));

test.each([
  ["uber", "über"],
  ["a.c", "abc"],
  ["make 1", "make"],
])("%j does not find %j", (text, command) => expect(finds(text, command)).toBe(false));

test("any text is found in either case and any Unicode form", () => {
  const form = fc.constantFrom("NFC", "NFD", "NFKC", "NFKD");
  const casing = fc.constantFrom("toLowerCase", "toUpperCase");
  const property = fc.property(fc.string({ unit: "grapheme", minLength: 1 }), form, casing, (text, form, casing) =>
    finds(text.normalize(form)[casing](), `echo /${text}/`),
  );
  fc.assert(property, { seed: 11, numRuns: 2000 });
});

test.each(["tidy up", "release/2", "fixer", "src/cart.go", "totalDue", "Which store", "SQLite", "one file", "MariaDB"])(
  "%j, which a request's page shows, finds it",
  (text) => {
    const request = {
      kind: "plugin",
      title: "Use Edit",
      purpose: "To tidy up",
      branch: "release/2",
      subagent: "fixer",
      changes: [{ path: "src/cart.go", type: "edit", diff: "+totalDue()" }],
      questions: [{ text: "Which store?", options: [{ label: "SQLite", description: "In one file" }] }],
    };
    const votes = [{ actor: { id: "3" }, answers: [{ selected: [], text: "MariaDB" }] }];
    expect(searchFor(text)({ id: "1", shortId: "2", request, votes })).toBe(true);
  },
);
