import { chmodSync, existsSync, type Stats, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { approvalsPath } from "../../agents/policy-files/read.ts";
import type { Adapter } from "../../channel/index.ts";
import { tokenFile } from "../../client/locate.ts";
import { isStandIn, writtenIds } from "../../config/secret-ids.ts";
import { secretPath } from "../../config/secrets.ts";
import type { ConfigFile } from "../../model/config-file.ts";
import { storeLocation } from "../../store/open.ts";
import { type Finding, ok, problem } from "./finding.ts";
import { isLiteral, writtenSecrets } from "./secret-keys.ts";

const OTHERS_WRITE = 0o022;
const OTHERS_READ = 0o044;
const OTHERS = 0o077;
const STICKY = 0o1000;

const isSticky = (folder: string): boolean => existsSync(folder) && (statSync(folder).mode & STICKY) !== 0;

/** Each path to check, with the secret that it holds. Other users may read a path with no secret, but not change it. */
function guardedPaths(file: ConfigFile, stateDir: string, adapters: readonly Adapter[]): Map<string, string | null> {
  const ids = writtenIds(file.content, adapters).filter(({ text }) => !isStandIn(text));
  const secrets = [...writtenSecrets(file.content, adapters), ...ids.map(({ path, text }) => ({ path, ref: text }))];
  const literal = secrets.find(({ ref }) => isLiteral(ref));
  return new Map<string, string | null>([
    // Whoever can write to the config's folder can replace it, unless the folder is sticky.
    ...(isSticky(dirname(file.path)) ? [] : [[dirname(file.path), null] as const]),
    [stateDir, "the store and the tokens"],
    [file.path, literal ? `the secret ${literal.path.join(".")}` : null],
    [approvalsPath(stateDir), null],
    [storeLocation(undefined, stateDir), "every request, and the keys of devices"],
    [join(stateDir, tokenFile("request")), "a token that raises requests"],
    [join(stateDir, tokenFile("admin")), "a token that answers any request"],
    ...secrets
      .filter(({ ref }) => ref.startsWith("file:"))
      .map(({ path, ref }) => [secretPath(ref, dirname(file.path)), `the secret ${path.join(".")}`] as const),
  ]);
}

const octal = (mode: number): string => (mode & 0o777).toString(8);

/** We must not change the mode of someone else's file, or of a folder that is meant to be shared, such as /tmp. */
function close(path: string, { uid, mode }: Stats, wanted: number): boolean {
  if (uid !== process.getuid?.() || mode & STICKY) return false;
  try {
    chmodSync(path, wanted);
    return true;
  } catch {
    return false;
  }
}

function checkMode(path: string, secret: string | null, fix: boolean): Finding[] {
  const stats = statSync(path);
  const { mode } = stats;
  if (!(mode & (secret ? OTHERS_WRITE | OTHERS_READ : OTHERS_WRITE))) return [];
  // The config's folder may be a project's, which others have reason to read.
  const closed = mode & ~(!secret && stats.isDirectory() ? OTHERS_WRITE : OTHERS);
  const wanted = octal(closed);
  if (fix && close(path, stats, closed)) {
    return [{ status: "fixed", subject: path, message: `its mode was ${octal(mode)}, and is now ${wanted}` }];
  }
  const mend = fix ? `have its owner set its mode to ${wanted}` : `chmod ${wanted} it, or run countersign doctor --fix`;
  return [
    mode & OTHERS_WRITE
      ? problem("failure", path, `other users can change it (mode ${octal(mode)})`, mend)
      : problem("warning", path, `other users can read it (mode ${octal(mode)}), and it holds ${secret}`, mend),
  ];
}

export function checkFiles(file: ConfigFile, stateDir: string, adapters: readonly Adapter[], fix: boolean): Finding[] {
  // Windows uses access lists, so the file modes that it reports mean nothing.
  if (process.platform === "win32") return [];
  const present = [...guardedPaths(file, stateDir, adapters)].filter(([path]) => existsSync(path));
  const findings = present.flatMap(([path, secret]) => checkMode(path, secret, fix));
  if (findings.length > 0 || present.length === 0) return findings;
  return [ok(stateDir, "no other user can read a secret or change a setting")];
}
