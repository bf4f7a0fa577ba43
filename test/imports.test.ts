import { globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { DIALECTS } from "../src/agents/dialects/index.ts";

/** Each part may import only from those before it, types included. docs/development.md says what each is for. */
const ORDER = [
  "src/base/",
  "src/channel/",
  "adapters/",
  "src/model/",
  "src/policy/shell/",
  "src/policy/",
  "src/config/",
  "src/store/",
  "src/core/audit/",
  "src/core/cards/",
  "src/core/routing/",
  "src/core/access/",
  "src/core/approvals/",
  "src/core/delivery/",
  "src/core/chat/",
  "src/connections/",
  "src/sources/",
  "src/platforms.ts",
  "src/client/",
  "src/agents/",
  "src/server/",
  "src/service.ts",
  "src/index.ts",
  "src/console/",
  "src/cli/",
  "src/testing/",
];

const root = join(import.meta.dirname, "..");
const files = globSync("{src,adapters}/**/*.{ts,tsx}", { cwd: root });
const textOf = (file) => readFileSync(join(root, file), "utf8");
const partOf = (path) => ORDER.find((part) => path.startsWith(part));

const imports = files.flatMap((file) =>
  [...textOf(file).matchAll(/^(?:im|ex)port (?:(type )?[^;]*?from )?"([^"]+)";|\bimport\("([^"]+)"\)/gm)].map(
    ([, typeOnly, name, lazyName]) => {
      const specifier = name ?? lazyName;
      return { file, typeOnly, to: specifier.startsWith(".") ? join(dirname(file), specifier) : specifier };
    },
  ),
);
const between = (from, to, edges = imports) => edges.filter((edge) => from.test(edge.file) && to.test(edge.to));
const distinct = (edges, key) => [...new Set(edges.map(key))].sort();

test("every file is in a part, and every part has files", () => {
  expect(distinct(files, (file) => partOf(file) ?? file)).toEqual(ORDER.toSorted());
});

test("a part imports only from the parts before it, so there is no cycle", () => {
  const backwards = imports.filter(({ file, to }) => ORDER.indexOf(partOf(to)) > ORDER.indexOf(partOf(file)));
  expect(backwards.map(({ file, to }) => `${file} imports ${to}`)).toEqual([]);
});

test("an adapter imports only the contract, and the contract imports nothing", () => {
  const folderOf = (path) => path.split("/", 2).join("/");
  const outside = between(/^(adapters|src\/channel)\//, /^(src|adapters)\//).filter(
    ({ file, to }) => folderOf(file) !== folderOf(to),
  );
  expect(distinct(outside, ({ to }) => to)).toEqual(["src/channel/index.ts"]);
});

test("one file names the platforms and the gateway", () => {
  const naming = between(/^src\/(?!sources\/)/, /^(adapters|src\/sources)\//);
  expect(distinct(naming, ({ file }) => file)).toEqual(["src/platforms.ts"]);
});

test("an agent is named only in its dialect and in the list of dialects", () => {
  const [list, ...shared] = [
    "index",
    "dialect",
    "permission-request",
    "settings",
    "hook-groups",
    "transcript-tail",
    "every-call",
    "file-actions",
    "replacing",
  ].map((name) => `src/agents/dialects/${name}.ts`);
  const ownFiles = (name) => files.filter((file) => new RegExp(`/dialects/${name}(-[a-z-]+)?\\.ts$`).test(file));
  const inFolder = files.filter((file) => file.startsWith("src/agents/dialects/"));
  expect(inFolder.toSorted()).toEqual([list, ...shared, ...DIALECTS.flatMap(({ name }) => ownFiles(name))].sort());

  // The tables of effects know many agents' programs and files, whether or not they have a dialect.
  // An agent needs none for the ACP proxy either, which has a table of its own.
  const tables = /^src\/(policy\/effects\/(table\/|sensitive)|agents\/proxies\/acp\/quirks)/;
  const outsideTables = files.filter((file) => !tables.test(file));
  for (const { name } of DIALECTS) {
    const naming = outsideTables.filter((file) => textOf(file).toLowerCase().includes(name.split("-")[0]));
    expect(naming.sort()).toEqual([...ownFiles(name), list].sort());
  }
});

test("only the store speaks to a database", () => {
  expect(distinct(between(/^/, /^(kysely|pg|node:sqlite)$/), ({ file }) => partOf(file))).toEqual(["src/store/"]);
});

test("routing, access and cards use nothing that does I/O", () => {
  const atRunTime = imports.filter(({ typeOnly }) => !typeOnly);
  const used = between(
    /^src\/core\/(routing|access|cards)\//,
    /^(?!src\/(core\/(routing|access|cards)|model)\/)/,
    atRunTime,
  );
  expect(distinct(used, ({ to }) => to)).toEqual([
    "src/base/duration.ts",
    "src/base/mask.ts",
    "src/base/pattern.ts",
    "src/base/safe-line.ts",
    "src/base/visible.ts",
    "src/config/config.ts",
    "src/policy/grants/need.ts",
    "src/policy/inner-commands.ts",
  ]);
});

test("the requester's side reaches the server only through the client", () => {
  expect(between(/^src\/(agents|client)\//, /^src\/(store|core|connections|platforms)\b/)).toEqual([]);
});

test.each([
  ["kinds", ["exec", "plugin"], "src/channel/terms.ts"],
  ["decisions", ["allow-once", "allow-always", "deny"], "src/channel/terms.ts"],
  ["statuses", ["pending", "allowed", "denied"], "src/channel/terms.ts"],
  ["severities", ["info", "warning", "critical"], "src/model/terms.ts"],
  ["scopes", ["request", "read", "approvals", "admin"], "src/model/terms.ts"],
])("the list of %s is spelt once", (_, words, home) => {
  const list = new RegExp(words.map((word) => `"${word}"`).join(String.raw`\s*[,|]\s*`));
  expect(files.filter((file) => list.test(textOf(file)))).toEqual([home]);
});
