import { delimiter, extname, isAbsolute, join } from "node:path";
import { realPathOf } from "../../policy/shell/executable.ts";

// An installed hook names Node and Countersign in full, since the agent's PATH may hold an older Node, or no countersign.
// But `process.execPath` has its links resolved, so it names one version, which the next upgrade removes.

/** A path that holds one version, or that lasts only as long as a shell or a cache. */
const SHORT_LIVED =
  /\d+\.\d+\.\d+|^\/nix\/store\/|^\/snap\/[^/]+\/x?\d+\/|\/(fnm_multishells|_npx|node_modules\/\.bin)\//;

/** Where a version manager keeps a version, and its link that follows upgrades. That link may not be on PATH. */
const MANAGED: [version: RegExp, link: string][] = [
  [/\/Cellar\/([^/]+)\/[^/]+\//, "/opt/$1/"], // Homebrew
  [/\/node-versions\/[^/]+\/installation\//, "/aliases/default/"], // fnm
  [/\/installs\/node\/(\d+)\.[^/]+\//, "/installs/node/$1/"], // mise
  [/\/versions\/node\/[^/]+\//, "/current/"], // nvm, with NVM_SYMLINK_CURRENT
  [/^\/snap\/([^/]+)\/[^/]+\//, "/snap/$1/current/"],
];

/** Takes Node as $0 and Countersign as $1. It looks on PATH for whichever has gone, and only then. */
export const OR_ON_PATH =
  '[ -e "$1" ] || { shift; exec countersign "$@"; }; [ -x "$0" ] || exec node "$@"; exec "$0" "$@"';

/** A path to this Node that outlasts an upgrade, if the user has one. A shim is none: each project picks its version. */
export function stableNode(execPath: string, searchPath: string): string | undefined {
  const onPath = searchPath
    .split(delimiter)
    .filter(isAbsolute)
    .map((folder) => join(folder, "node"));
  const links = MANAGED.map(([version, link]) => execPath.replace(version, link));
  return [...onPath, ...links].find((path) => !SHORT_LIVED.test(path) && realPathOf(path) === execPath);
}

/** The words that start this copy of Countersign. */
export function launcher(): string[] {
  const bin = join(import.meta.dirname, "../../cli", `bin${extname(import.meta.filename)}`);
  const words = [stableNode(process.execPath, process.env.PATH ?? "") ?? process.execPath, bin];
  return words.some((path) => SHORT_LIVED.test(path)) ? ["/bin/sh", "-c", OR_ON_PATH, ...words] : words;
}
