import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../rig.ts";
import { rawCall } from "./visitor.ts";

const ROOT = join(import.meta.dirname, "../..");

/** Serves from a copy of the package with its code under `folder`, since this one may or may not be built. */
async function serveCopy(folder) {
  const root = scratchFolder();
  for (const name of ["src", "adapters"]) cpSync(join(ROOT, name), join(root, folder, name), { recursive: true });
  cpSync(join(ROOT, "package.json"), join(root, "package.json"));
  symlinkSync(join(ROOT, "node_modules"), join(root, "node_modules"));
  writeFileSync(join(root, "config.json5"), "{ server: { port: 0 } }");

  const script = `import { createForwarder } from "./${folder}/src/index.ts"; console.log((await createForwarder()).url)`;
  const options = { cwd: root, env: { COUNTERSIGN_STATE_DIR: root }, stdio: ["pipe", "pipe", "inherit"] };
  const child = spawn(process.execPath, ["--input-type=module", "--eval", script], options);
  const closed = once(child, "close");
  onTestFinished(async () => void (child.kill("SIGKILL") && (await closed)));
  const url = String((await once(child.stdout, "data"))[0]).trim();
  return { built: join(root, "dist/console"), get: (path) => rawCall(url, "GET", path) };
}

test.each([".", "dist"])(
  "run from %s, the page says that it is not built, and is served once it is",
  async (folder) => {
    const { built, get } = await serveCopy(folder);
    expect(await get("/")).toMatchObject({
      status: 503,
      headers: { "content-type": "text/plain; charset=utf-8" },
      text: expect.stringContaining('not built. Run "npm run build"'),
    });

    mkdirSync(join(built, "console/files"), { recursive: true });
    writeFileSync(join(built, "index.html"), "the page");
    writeFileSync(join(built, "console/files/index-1.js"), "the script");
    expect(await get("/")).toMatchObject({ headers: { "content-type": "text/html; charset=utf-8" }, text: "the page" });
    expect(await get("/console/files/index-1.js")).toMatchObject({
      headers: { "cache-control": expect.stringContaining("immutable") },
      text: "the script",
    });
    for (const name of ["index-2.js", "..%2F..%2Findex.html"]) {
      expect(await get(`/console/files/${name}`)).toMatchObject({
        status: 404,
        headers: { "cache-control": "no-store" },
      });
    }
  },
);
