import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Ajv } from "ajv";
import * as fc from "fast-check";
import JSON5 from "json5";
import { expect, test } from "vitest";
import { configText } from "../../src/cli/setup/config-text.ts";
import { parseConfigFile } from "../../src/config/file.ts";
import { configJsonSchema } from "../../src/config/json-schema.ts";
import { BUILT_IN } from "../../src/platforms.ts";
import { startFakeTeams } from "../fakes/msteams.ts";
import { desk, flagsFor, started } from "./desk.ts";

const ROOT = join(import.meta.dirname, "../..");
const schema = configJsonSchema(BUILT_IN);
const validate = new Ajv({ validateFormats: false, allowUnionTypes: true }).compile(schema);
const faultsIn = (config) => (validate(config) ? [] : validate.errors.map(({ instancePath }) => instancePath));

test("config.schema.json is current (run this file with -u to write it anew)", async () => {
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot(join(ROOT, "config.schema.json"));
});

test("it accepts the example config", () => {
  expect(faultsIn(parseConfigFile(join(ROOT, "config.example.json5")).content)).toEqual([]);
});

test("it accepts a config as init writes it, which has comments and points to it", async () => {
  const fake = await started(startFakeTeams);
  const home = desk();
  await home.init([...flagsFor(fake, fake.addBot()), "--approver", fake.addPerson().id, "--no-test-card"]);
  expect(faultsIn(home.config())).toEqual([]);
  expect(existsSync(fileURLToPath(home.config().$schema))).toBe(true);
  expect(home.read("config.json5")).toMatch(/\/\/ The approvers, as Entra.*\n *allowFrom: \["/);
});

test("it accepts a channel from another package, and a secret in its long form", () => {
  const channels = { irc: { package: "./irc.js", nick: "bot" }, discord: { token: { source: "env", id: "TOKEN" } } };
  expect(faultsIn({ channels })).toEqual([]);
});

test.for([
  [{ aprovals: {} }, ""],
  [{ channels: { telgram: {} } }, "/channels/telgram"],
  [{ channels: { telegram: { accounts: { ops: { token: "x" } } } } }, "/channels/telegram/accounts/ops"],
  [{ channels: { msteams: { execApprovals: {} } } }, "/channels/msteams"],
  [{ approvals: { exec: { mode: "all" } } }, "/approvals/exec/mode"],
  [{ server: { port: "8737" } }, "/server/port"],
])("it finds the fault in %j", ([config, at]) => {
  expect(faultsIn(config)).toEqual([at]);
});

test("whatever init writes reads back as the same values", () => {
  const [adapter] = BUILT_IN;
  const values = fc.dictionary(fc.string({ unit: "grapheme" }), fc.jsonValue({ maxDepth: 3, stringUnit: "binary" }));
  const readsBack = (keys) => {
    const content = { channels: { [adapter.name]: keys } };
    expect(JSON.stringify(JSON5.parse(configText({ content, adapter })))).toBe(JSON.stringify(content));
  };
  fc.assert(fc.property(values, readsBack), { seed: 1 });
});
