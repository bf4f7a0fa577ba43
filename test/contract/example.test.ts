import { execFile } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { contractCases } from "../../src/testing/index.ts";

const root = join(import.meta.dirname, "../..");
const example = join(root, "examples/acme");
const page = readFileSync(join(root, "docs/developers/adapters.md"), "utf8");

/** Gives standard output, which is also where tsc and the test runner say what failed. */
const run = (cwd, program, ...args) =>
  promisify(execFile)(program, args, { cwd }).then(
    ({ stdout }) => stdout,
    (error) => expect.fail(`${error.message}\n${error.stdout}`),
  );

test("the page shows the example's adapter and its test exactly as they are", () => {
  const files = [...readdirSync(join(example, "src")).map((name) => `src/${name}`), "test/contract.ts"];
  for (const file of files)
    expect(page, file).toContain(`\`\`\`ts\n${readFileSync(join(example, file), "utf8")}\`\`\``);
});

describe("in a project of its own, against the built package", { timeout: 180_000 }, () => {
  const project = mkdtempSync(join(tmpdir(), "countersign-example-"));
  const installed = (name) => join(project, "node_modules", name);
  afterAll(() => rmSync(project, { recursive: true, force: true }));

  beforeAll(async () => {
    const tsc = join(root, "node_modules/.bin/tsc");
    cpSync(example, project, {
      recursive: true,
      filter: (path) => !/^\/(node_modules|dist)/.test(path.slice(example.length)),
    });
    cpSync(join(root, "package.json"), installed("countersign/package.json"));
    symlinkSync(join(root, "node_modules"), installed("countersign/node_modules"));
    symlinkSync(join(root, "node_modules/@types"), installed("@types"));
    // The library alone, without the CLI.
    const build = {
      extends: join(root, "tsconfig.build.json"),
      compilerOptions: { noCheck: true, outDir: "dist" },
      include: ["index.ts", "channel", "testing"].map((part) => join(root, "src", part)),
    };
    writeFileSync(installed("countersign/tsconfig.json"), JSON.stringify(build));
    await run(installed("countersign"), tsc);

    // This checks the example against the published types.
    await run(project, tsc);
    for (const name of ["package.json", "dist/src"]) {
      cpSync(join(project, name), installed(`countersign-acme/${name}`), { recursive: true });
    }
  }, 180_000);

  async function expectAllToPass(file) {
    const flags = ["--import", join(root, "test/loopback-only.ts"), "--test", "--test-reporter=tap"];
    expect(await run(project, process.execPath, ...flags, file)).toContain(`# pass ${contractCases().length}\n`);
  }

  test("the example passes the contract suite when it is given to createForwarder", () =>
    expectAllToPass("test/contract.ts"));

  test("the example passes the contract suite when the config names its package", () => {
    const direct = readFileSync(join(example, "test/contract.ts"), "utf8");
    const named = direct.replace("(startFakeAcme)", '(startFakeAcme, { package: "countersign-acme" })');
    expect(named).not.toBe(direct);
    writeFileSync(join(project, "test/named.ts"), named);
    return expectAllToPass("test/named.ts");
  });
});
