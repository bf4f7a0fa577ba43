import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { patchJson } from "../../base/json-text.ts";
import { replaceFile, rewriteFile } from "../../base/replace-file.ts";
import { type Keys, valueAt, withValue } from "../../config/keys.ts";
import { isStandIn, writtenIds } from "../../config/secret-ids.ts";
import { BUILT_IN } from "../../platforms.ts";
import { isLiteral, writtenSecrets } from "../doctor/secret-keys.ts";
import { PACKAGE_FOLDER } from "./bot.ts";
import { configText } from "./config-text.ts";
import type { PlannedConfig } from "./plan.ts";

/** The config that was there at the start, if any. With `content`, it is added to and not replaced. */
export interface Existing {
  text?: string;
  content?: Keys;
}

export const textAt = (path: string): string | undefined => (existsSync(path) ? readFileSync(path, "utf8") : undefined);

/** Writes a private file to `path`, or to `path.2` and so on if that holds other content. Returns the path used. */
function writeBeside(path: string, bytes: Buffer): string {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  for (let number = 1; ; number += 1) {
    const candidate = number === 1 ? path : `${path}.${number}`;
    if (!existsSync(candidate)) writeFileSync(candidate, bytes, { flag: "wx", mode: 0o600, flush: true });
    if (readFileSync(candidate).equals(bytes)) return candidate;
  }
}

/** Secrets go to the state folder and the config goes last, so a failure leaves the old config whole. */
export function save(
  plan: PlannedConfig,
  existing: Existing,
  stateDir: string,
): { secrets: string[]; backup?: string } {
  const { path } = plan;
  if (textAt(path) !== existing.text)
    throw new Error(`${path} changed while init ran, so it was not overwritten. Run init again`);

  const secrets: string[] = [];
  const keep = (name: string, secret: string): string => {
    const file = writeBeside(join(stateDir, "secrets", name), Buffer.from(`${secret}\n`));
    secrets.push(file);
    return `file:${dirname(path) === stateDir ? relative(stateDir, file) : file}`;
  };
  let content = structuredClone(plan.content);
  for (const { path: key, ref } of writtenSecrets(content, BUILT_IN)) {
    if (!isLiteral(ref) || valueAt(existing.content, key) === valueAt(content, key)) continue;
    content = withValue(content, key, keep(key.slice(1).join("."), ref));
  }
  for (const { path: key, adapter, text, replace } of writtenIds(content, BUILT_IN)) {
    const isNew = valueAt(existing.content, key) !== valueAt(content, key);
    if (isNew && isLiteral(text) && !isStandIn(text)) replace(keep(`${adapter.name}.approver`, text));
  }

  const $schema = pathToFileURL(join(PACKAGE_FOLDER, "config.schema.json")).href;
  const text =
    existing.text !== undefined && existing.content
      ? patchJson(existing.text, content)
      : configText({ ...plan, content: { $schema, ...content } });
  const backup =
    existing.text === undefined || existing.text === text ? undefined : writeBeside(`${path}.bak`, readFileSync(path));
  (existing.content ? rewriteFile : replaceFile)(path, text);
  return { secrets, backup };
}
