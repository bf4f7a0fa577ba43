import { globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const root = join(import.meta.dirname, "..");
const partOf = (path) => path.split("/").slice(0, 2).join("/");

const imports = globSync("{src,adapters}/**/*.{ts,tsx}", { cwd: root }).flatMap((file) =>
  [
    ...readFileSync(join(root, file), "utf8").matchAll(
      /^(?:im|ex)port (type )?[^;]*?from "([^"]+)";|\bimport\("([^"]+)"\)/gm,
    ),
  ].map(([, typeOnly, name, lazyName]) => {
    const specifier = name ?? lazyName;
    return { file, typeOnly, to: specifier.startsWith(".") ? join(dirname(file), specifier) : specifier };
  }),
);

/** What these files take from the project outside their own part. */
const reachedFrom = (pattern, edges = imports) => [
  ...new Set(
    edges
      .filter(({ file, to }) => pattern.test(file) && /^(src|adapters)\//.test(to) && partOf(to) !== partOf(file))
      .map(({ to }) => to),
  ),
];
const importersOf = (pattern) => [
  ...new Set(imports.filter(({ file, to }) => pattern.test(to) && partOf(to) !== partOf(file)).map(({ file }) => file)),
];

test("an adapter imports only the contract, and the contract imports nothing", () => {
  expect(reachedFrom(/^adapters\//)).toEqual(["src/channel/index.ts"]);
  expect(reachedFrom(/^src\/channel\//)).toEqual([]);
});

test("one file names the platforms and the gateway", () => {
  expect(importersOf(/^(adapters|src\/openclaw)\//)).toEqual(["src/platforms.ts"]);
});

test("only the store speaks to a database", () => {
  expect(new Set(importersOf(/^(kysely|pg|node:sqlite)$/).map(partOf))).toEqual(new Set(["src/store"]));
});

test("routing, access and cards use nothing that does I/O", () => {
  const atRunTime = imports.filter(({ typeOnly }) => !typeOnly);
  const outside = reachedFrom(/^src\/(routing|access|cards)\//, atRunTime).filter(
    (to) => !/^src\/(routing|access|cards)\//.test(to),
  );
  expect(outside.sort()).toEqual(["src/approvals/approval.ts", "src/config/config.ts", "src/config/duration.ts"]);
});

test("the core knows nothing of the surfaces above it", () => {
  const reached = reachedFrom(/^src\/(approvals|delivery|audit|store|chat|links)\//).map(partOf);
  expect(reached).toContain("src/routing");
  expect(reached.filter((part) => /^src\/(server|cli|console|doctor|setup|host|hooks|service)\b/.test(part))).toEqual(
    [],
  );
});
