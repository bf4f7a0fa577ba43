import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { configure } from "../../src/platforms.ts";
import { scratchFolder } from "../rig.ts";

const TELEGRAM = JSON.stringify(join(import.meta.dirname, "../../adapters/telegram/index.ts"));

/** Loads a config whose channel `acme` is the file beside it, which holds this source. */
function load(source) {
  const folder = scratchFolder();
  if (source) writeFileSync(join(folder, "acme.mjs"), `import { telegram } from ${TELEGRAM};\n${source}`);
  const content = { channels: { acme: { package: "./acme.mjs", botToken: "1:token" } } };
  return configure({ path: join(folder, "config.json5"), content });
}

test("a package may be a path from the config file", async () => {
  const { accounts } = await load('export default { ...telegram, name: "acme" };');
  expect(accounts).toMatchObject([{ key: "acme/default", settings: { botToken: "1:token" } }]);
});

test.each([
  ["is missing", undefined, /cannot be loaded.*acme\.mjs/],
  ["throws", 'throw new Error("no licence");', /cannot be loaded \(no licence\)/],
  ["has no default export", "export { telegram };", /not an adapter named "acme"/],
  ["is another channel's", "export default telegram;", /not an adapter named "acme"/],
])("a package that %s is refused with the key and the cause", async (_, source, cause) => {
  const loading = load(source);
  await expect(loading).rejects.toThrow("channels.acme.package");
  await expect(loading).rejects.toThrow(cause);
});
