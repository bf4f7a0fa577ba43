import type { Word } from "./words.ts";

/** What a wrapper goes on to run. */
export interface Unwrapped {
  /** Empty if it runs nothing, or if that cannot be told. */
  inner: Word[];
  /** Why judging the inner command alone is not enough. */
  obstacle?: string;
  assigns?: string[];
  /** The file that `flock` locks, and creates if it is missing. */
  lockFile?: string;
}

interface Grammar {
  /** Options that are whole in one word. */
  whole?: RegExp;
  /** Options whose value is the next word. */
  valued?: RegExp;
  /** The operand that comes before the command. */
  operand?: RegExp;
}

/** Signals that leave no core file. */
const QUIET_SIGNAL = "((SIG)?(HUP|INT|KILL|TERM|ALRM|USR[12])|1|2|9|14|15)";

const GRAMMARS = new Map<string, Grammar>([
  ["env", { valued: /^(-u|--unset)$/, whole: /^(-u|--unset=)(?!PATH$|HOME$)\w+$/ }],
  [
    "flock",
    {
      whole:
        /^(-[sxenoF]+|--(shared|exclusive|nonblock|nb|close|no-fork|verbose)|(-[wE]|--(wait|timeout|conflict-exit-code)=)[\d.]+)$/,
      valued: /^(-[wE]|--(wait|timeout|conflict-exit-code))$/,
      operand: /^[^-]/,
    },
  ],
  ["nice", { whole: /^(-|(-n|--adjustment=)[+-]?)\d+$/, valued: /^(-n|--adjustment)$/ }],
  ["nohup", {}],
  ["stdbuf", { whole: /^(-[ioe]|--(input|output|error)=)\w+$/, valued: /^(-[ioe]|--(input|output|error))$/ }],
  [
    "timeout",
    {
      whole: new RegExp(
        `^(-v|--(verbose|foreground|preserve-status)|(-k|--kill-after=)[\\w.]+|(-s|--signal=)${QUIET_SIGNAL})$`,
      ),
      valued: /^(-[ks]|--(kill-after|signal))$/,
      operand: /^[\d.]+[smhd]?$/,
    },
  ],
]);

export const isWrapper = (name: string): boolean => GRAMMARS.has(name);
export const isMultiplexer = (name: string): boolean => name === "busybox" || name === "toybox";

/** Programs that run another command, which we do not judge. An entry for one trusts whatever it is told to run. */
const LAUNCHERS = new Set(
  `sudo doas su runuser pkexec xargs parallel watch time setsid chroot chrt ionice taskset nsenter unshare script
   strace ltrace caffeinate arch xcrun sandbox-exec systemd-run`.split(/\s+/),
);

export const isLauncher = (name: string): boolean => LAUNCHERS.has(name);

export function unwrap(name: string, args: Word[]): Unwrapped {
  const { whole, valued, operand } = GRAMMARS.get(name) ?? {};
  const opaque = { inner: [], obstacle: `${name} has arguments that are not known to be harmless` };
  let at = 0;
  // A word that is not literal may become several, and so shift the rest.
  const next = (): string | undefined => (args[at]?.literal ? args[at]?.value : undefined);

  for (let option = next(); option?.startsWith("-"); option = next()) {
    at++;
    if (option === "--") break;
    if (/^--(help|version)$/.test(option) && args.length === 1) return { inner: [] };
    if (valued?.test(option)) {
      option += (option.startsWith("--") ? "=" : "") + (next() ?? " ");
      at++;
    }
    if (!whole?.test(option)) return opaque;
  }
  const lockFile = name === "flock" ? next() : undefined;
  if (operand) {
    if (!operand.test(next() ?? "")) return opaque;
    at++;
  }
  const assigns: string[] = [];
  while (name === "env" && args[at]?.value.includes("=")) assigns.push(args[at++]?.value.split("=")[0] ?? "");
  if (next()?.startsWith("-")) return opaque;
  const inner = args.slice(at);
  return assigns.length > 0 ? { inner, assigns, obstacle: "env sets a variable" } : { inner, lockFile };
}
