import type { Call } from "./call.ts";
import { isWithin } from "./disk.ts";
import { type Scope, withVariable } from "./scope.ts";
import { ANY, fits, isKnown, listOf, type Value } from "./values.ts";

const HARMLESS =
  /^(CI|TZ|TERM|COLUMNS|LINES|COLORTERM|(NO|FORCE)_COLOR|CLICOLOR(_FORCE)?|DEBUG|VERBOSE|(\w+_)?LOG_?LEVEL|(NODE|RAILS|RACK|MIX|APP)_ENV|PORT|DO_NOT_TRACK|RUST_(LOG|BACKTRACE)|PYTHON(UNBUFFERED|DONTWRITEBYTECODE))$/;

/** Variables that make a shell or a common program start, load or look for other code. */
const CHANGES_WHAT_RUNS =
  /^(\w*PATH|(cd|f|man|module_)?path|HOME|(OLD)?PWD|IFS|ENV|SHELL|ZDOTDIR|TMPPREFIX|BASH\w*|SHELLOPTS|GLOBIGNORE|PS\d|PROMPT\w*|(READ)?NULLCMD|ARGV0|STTY|argv|options|commands|functions|aliases|(LD|DYLD)_\w+|XDG_CONFIG_\w+|\w*(PAGER|EDITOR|ASKPASS|BROWSER|WRAPPER|_OPTIONS|_OPTS)|VISUAL|LESS\w*|GIT_(SSH\w*|CONFIG\w*|DIR|WORK_TREE|COMMON_DIR|TEMPLATE_DIR|EXTERNAL_DIFF|PROXY_COMMAND|TRACE\w*)|PYTHON(HOME|STARTUP|INSPECT)|(RUBY|PERL5?)(OPT|LIB)|GOFLAGS|RUSTC|CC|CXX|MAKEFLAGS|(npm_config|NPM_CONFIG)_\w+|COUNTERSIGN_\w+)$/;

/** Whether any program may be given this variable. */
function isHarmless(name: string, value: string): boolean {
  // In GBK or Shift JIS a backslash can end a character, so a shell would see other quotes than the parser did.
  if (/^(LANG|LC_[A-Z]+)$/.test(name)) return /^(C|POSIX|(\w+\.)?utf-?8)?$/i.test(value);
  if (/^(GIT_|GH_|AWS_|MAN)?PAGER$/.test(name)) return value === "" || value === "cat";
  if (/^(GIT_(SEQUENCE_)?)?EDITOR$/.test(name)) return value === "true" || value === ":";
  if (name === "NODE_OPTIONS")
    return /^( ?--(max-old-space-size=\d+|no-warnings|experimental-vm-modules))+$/.test(value);
  if (name === "GOFLAGS") return /^( ?-(mod=\w+|count=\d+|buildvcs=\w+|tags=[\w,]+))*$/.test(value);
  return HARMLESS.test(name);
}

/** Whether setting it in the shell is enough to change what later commands start. */
function changesWhatRuns(name: string, value: string): boolean {
  // The shell's own numeric variables take arithmetic, in which a subscript can hold a substitution.
  if (/^[A-Z]+$/.test(name) && value.includes("[") && /\$\(|`/.test(value)) return true;
  // A name such as BIN_PATH is the command's own.
  const own = /_PATH$/.test(name) && !/^(LD|DYLD|NODE|GIT|GEM|RIPGREP|BASH|COUNTERSIGN)_/.test(name);
  return CHANGES_WHAT_RUNS.test(name) && !own && !isHarmless(name, value);
}

/** `listed` is what the program's row says is harmless. Only its exact name can list a variable that starts code. */
function judgeVariable(name: string, value: string, listed: string): "harmless" | "unknown" | "starts-code" {
  const names = listOf(listed);
  if (isHarmless(name, value) || names.includes(name)) return "harmless";
  if (changesWhatRuns(name, value)) return "starts-code";
  return names.some((pattern) => fits(pattern, name)) ? "harmless" : "unknown";
}

/** Whether it adds only the project's folders to PYTHONPATH, or only folders of installed tools to PATH. */
function extendsSearch(call: Call, name: string, { text, shown }: Value): boolean {
  if (name !== "PATH" && name !== "PYTHONPATH") return false;
  const { places, env } = call.reader;
  const entries = text.split(":");
  const keepsOld = new RegExp(`\\$(${name}|\\{${name}\\})(:|"?$)`).test(shown);
  if (keepsOld && entries.includes(ANY)) entries.splice(entries.indexOf(ANY), 1);
  const isSound = (entry: string, path: string | undefined): boolean => {
    if (!path || !isKnown(path)) return false;
    if (name === "PYTHONPATH") return places.zoneOf(path) === "project";
    const isAuthored = places.disk.authored.some((file) => isWithin(file, path));
    return /(^|\/)(\.?bin|shims)$/.test(entry) && places.zoneOf(path) !== "temporary" && !isAuthored;
  };
  const old = env?.[name]?.split(":") ?? [];
  return entries.every((entry) => old.includes(entry) || call.locate(entry || ".").every((to) => isSound(entry, to)));
}

/** Sets a variable in the shell. Programs see it if it is exported, or if the machine has it already. */
export function assign(call: Call, scope: Scope, name: string, value: Value, exported = false): Scope {
  if (!/^[A-Za-z_]\w*$/.test(name) || changesWhatRuns(name, value.text)) {
    call.addWords("unknown", `${name}=${value.shown}`);
    if (!extendsSearch(call, name, value)) call.part.grantable = false;
  }
  return withVariable(scope, name, value, exported || Object.hasOwn(call.reader.env ?? {}, name));
}

/** Judges the variables that a program will see. */
export function judgeVariables(call: Call, listed: string): void {
  for (const name of call.scope.exported) {
    const value = call.scope.variables.get(name);
    const runs = call.part.causes.some(({ effect }) => effect === "run");
    const extended = value !== undefined && extendsSearch(call, name, value);
    // `PYTHONPATH=src` adds nothing to a program that runs the project's code anyway.
    if (extended && runs && name === "PYTHONPATH") continue;
    const verdict = judgeVariable(name, value?.text ?? "", listed);
    if (verdict !== "harmless") call.addWords("unknown", `${name}=… ${call.part.name}`);
    if (verdict === "starts-code" && !extended) call.part.grantable = false;
    if (value?.secret) call.add("secret", value.secret);
  }
}
