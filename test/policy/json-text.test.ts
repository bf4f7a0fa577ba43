import * as fc from "fast-check";
import JSON5 from "json5";
import { expect, test } from "vitest";
import { lineOf, patchJson } from "../../src/base/json-text.ts";

test("a change leaves comments, quoting and the other keys as they were", () => {
  const before = `// mine
{
  server: { port: 0x10 }, /* why */
  tools: {
    exec: {
      ask: 'off', // for now
      mode: "full",
      safeBins: ['wc'], // keep
    },
  },
}
`;
  const after = { server: { port: 16 }, tools: { exec: { ask: "always", safeBins: ["wc"], security: "deny" } } };
  expect(patchJson(before, after)).toBe(`// mine
{
  server: { port: 0x10 }, /* why */
  tools: {
    exec: {
      ask: "always", // for now
      safeBins: ['wc'], // keep
      security: "deny",
    },
  },
}
`);
});

test("JSON stays JSON, with its own indentation, line ends and exact numbers", () => {
  const before = '{\r\n\t"id": 12345678901234567890,\r\n\t"list": [1]\r\n}';
  expect(patchJson(before, { ...JSON.parse(before), more: { a: [] } })).toBe(
    '{\r\n\t"id": 12345678901234567890,\r\n\t"list": [1],\r\n\t"more": {\r\n\t\t"a": []\r\n\t}\r\n}',
  );
});

test("the line of a value is found past strings and comments that look like syntax", () => {
  expect(lineOf('{ "a": "}\\"", // "b": [\n /* ]\n */ b: [1,\n { c: 2 }] }', ["b", 1, "c"])).toBe(4);
});

const key = fc.constantFrom("a", "b", "c d", "//", '"');
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(1, null, "/*", "a\\", "'\",", "$&"),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.dictionary(key, tie("value"), { noNullPrototype: true }),
  ),
}));
const gaps = fc.array(fc.constantFrom("", " ", "\n", " // c,]\n", "/* } */"), { minLength: 1 });

test("whatever the layout, the patched text holds the new value", () => {
  fc.assert(
    fc.property(value, value, gaps, fc.boolean(), (before, after, between, json5) => {
      let turn = 0;
      const lines = (json5 ? JSON5 : JSON).stringify(before, null, 1);
      const text = lines.replaceAll("\n", () => between[turn++ % between.length]);
      expect(JSON5.parse(patchJson(text, after))).toEqual(after);
      expect(patchJson(text, before)).toBe(text);
      expect(JSON.parse(patchJson(JSON.stringify(before, null, 2), after))).toEqual(after);
    }),
    { seed: 4, numRuns: 3000 },
  );
});
