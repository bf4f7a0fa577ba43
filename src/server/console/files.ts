import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { extname, join } from "node:path";
import { Refusal } from "../problems.ts";

/** Found from the package's root, which is the same whether the server runs from src or from dist. */
const BUILT = join(createRequire(import.meta.url).resolve("countersign/package.json"), "../dist/console");

const TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
};

export interface BuiltFile {
  type: string;
  content: Buffer;
}

/** Only a name in the folder's own listing is read, so no path leads out of it. */
export async function builtFile(subfolder: string, name: string): Promise<BuiltFile> {
  const folder = join(BUILT, subfolder);
  if (!existsSync(folder)) {
    throw new Refusal(503, "not-built", 'The console is not built. Run "npm run build", then load this page again');
  }
  const type = TYPES[extname(name)];
  if (!type || !(await readdir(folder)).includes(name)) throw new Refusal(404, "no-route", "There is no such file");
  return { type, content: await readFile(join(folder, name)) };
}
