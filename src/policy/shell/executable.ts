import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { expandHome } from "../../base/paths.ts";

export interface Executable {
  /**
   * Its real folder plus the name it was called by. A program with several links may act differently under each name.
   */
  path: string;
  realPath: string;
  /** The absolute path as PATH or the command spelt it. */
  spelt: string;
  /** Whether a bare name found it in an absolute folder of PATH. */
  viaPath: boolean;
}

/** The native call follows a link before `..`, as the kernel does. */
export function realPathOf(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/** A path as the kernel will see it from a folder. Undefined if it is relative and the folder is not known. */
export function from(cwd: string | undefined, path: string): string | undefined {
  return isAbsolute(path) ? path : cwd && `${cwd}/${path}`;
}

function executableAt(spelt: string, viaPath: boolean): Executable | undefined {
  try {
    if (!statSync(spelt, { throwIfNoEntry: false })?.isFile()) return undefined;
    accessSync(spelt, constants.X_OK);
    const path = join(realpathSync.native(dirname(spelt)), basename(spelt));
    return { path, realPath: realpathSync.native(spelt), spelt, viaPath };
  } catch {
    return undefined;
  }
}

/** The file that a command's name will start. Undefined if there is none, or if that cannot be known. */
export function findExecutable(name: string, cwd: string | undefined, searchPath: string): Executable | undefined {
  if (name.includes("/")) {
    const path = from(cwd, name);
    return path === undefined ? undefined : executableAt(path, false);
  }
  for (const entry of searchPath.split(":")) {
    // bash expands a tilde in PATH and other programs do not, so a find there could go either way.
    if (entry.startsWith("~") && executableAt(`${expandHome(`${entry}/`)}${name}`, false)) return undefined;
    const folder = from(cwd, entry || ".");
    if (folder === undefined) return undefined;
    const found = executableAt(`${folder}/${name}`, isAbsolute(entry));
    if (found) return found;
  }
  return undefined;
}
