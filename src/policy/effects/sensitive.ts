// Paths, variables and commands that hold secrets or guard the agent. Paths are matched in lower case, as many disks
// ignore case.

import { listOf } from "./values.ts";

/** All of a name but its plain text: from its first group to its last, a class, an escape or an optional character. */
const NOT_PLAIN = /(?:\(.*\)|\[.*?\]|\\.)[?*+]?|.[?*+]/;

/**
 * Matches a path that ends in one of the names, or lies under one. A colon starts a name too, as in `HEAD:.env`.
 * A name is compiled only for a path that has its plain text, since compiling them all is much of a hook's time.
 */
function anyOf(names: string): (path: string) => boolean {
  let listed: { name: string; pieces: string[]; pattern?: RegExp }[] | undefined;
  return (path) => {
    const lower = path.toLowerCase();
    listed ??= listOf(names).map((name) => ({ name, pieces: name.split(NOT_PLAIN) }));
    return listed.some((each) => {
      if (!each.pieces.every((piece) => lower.includes(piece))) return false;
      each.pattern ??= new RegExp(`(^|[/:])${each.name.replaceAll(".", "\\.")}(/|$)`);
      return each.pattern.test(lower);
    });
  };
}

const holdsSecret = anyOf(`
  .ssh .gnupg .aws .azure .kube .oci .password-store .countersign .openclaw library/keychains .local/share/keyrings
  .config/(gh|hub|glab-cli|gcloud|op|doctl|rclone|sops|github-copilot|git/credentials) .docker/config.json
  [._]netrc .npmrc .pypirc .pgpass .my.cnf .git-credentials .vault-token .s3cfg .boto .htpasswd .terraformrc
  .(cargo|gem|terraform.d)/credentials[^/]* .m2/settings.xml .gradle/gradle.properties huggingface/token
  .bundle/config (.config/containers|.?composer)/auth.json .fly/config.yml .config/(pip/pip.conf|pypoetry/auth.toml)
  .claude.json .(claude|codex|gemini|cursor)/(.credentials|auth|oauth_creds).json opencode/(mcp-)?auth.json
  .copilot/config.json
  .(bash|zsh|psql|mysql|python|node_repl)_history etc/(g?shadow|master.passwd|ssl/private) run/secrets
  proc/[^/]+/(task/[^/]+/)?environ`);

const SECRET_FILE =
  /^(\.env(rc|[.*_-].*)?|.+\.env|\.dev\.vars|id_(rsa|dsa|ecdsa|ed25519).*|ssh_host_\w+_key|.*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate(\.backup)?|tfvars(\.json)?|kubeconfig)|kubeconfig(\.ya?ml)?|\.?(secrets?|credentials?|tokens?)\.(json|ya?ml|toml|txt|ini)|\.(secrets?|credentials|token)|(service[-_]?account|client_secret).*\.json)$/;
const NO_SECRET = /[._-](example|sample|template|dist|defaults?|schema|pub)(\.\w+)?$|\.([cm]?[jt]sx?|py|go|rs|md)$/;

export function isSecretPath(path: string): boolean {
  const name = path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf(":")) + 1).toLowerCase();
  if (name.endsWith(".pub")) return false;
  return holdsSecret(path) || (SECRET_FILE.test(name) && !NO_SECRET.test(name));
}

/** Whether a change to it changes what runs unasked. */
export const isGuardPath: (path: string) => boolean = anyOf(`
  .git/((modules|worktrees)/[^:]*/)?(hooks|config[^/]*|info/attributes|commondir) .gitconfig .config/git
  .husky .githooks .pre-commit-config.ya?ml .?lefthook(-local)?.(ya?ml|toml|json)
  .claude(?!/(worktrees|plans|projects|todos)(/|$)) .codex(?!/worktrees/) .gemini .copilot(?!/session-state/)
  .opencode .config/opencode opencode.jsonc? .agents/(skills|plugins) .cursor/(hooks|cli|permissions)[^/]*
  .github/(hooks|copilot|agents|skills|extensions|lsp.json) .vscode/(settings|tasks).json .?mcp([_-]config)?.json
  claude_desktop_config.json (claude-code|claudecode)/managed-[^/]* countersign.json5? library/managed\\spreferences
  etc/(claude-code|codex|gemini-cli|github-copilot|opencode) application\\ssupport/(claudecode|geminicli|opencode)
  .(bash|zsh|ksh|csh)rc .(bash_|z)?(profile|login|logout) .zshenv .bash_aliases .config/fish .ripgreprc
  library/launch(agents|daemons) .config/(systemd|autostart)`);

/** Folders that hold a guard among other things, so that to move, replace or delete one changes the guard. */
export const holdsGuard = (path: string): boolean => /\/\.(git|github|agents|cursor|vscode)$/i.test(path);

/** Where agents keep their settings under the home folder, each with the variables that name another place. */
export const AGENT_SETTINGS: Readonly<Record<string, string>> = {
  ".claude": "CLAUDE_CONFIG_DIR",
  ".codex": "CODEX_HOME",
  ".gemini": "GEMINI_CLI_SYSTEM_SETTINGS_PATH GEMINI_CLI_SYSTEM_DEFAULTS_PATH",
  ".copilot": "COPILOT_HOME",
  ".config/opencode": "OPENCODE_CONFIG OPENCODE_CONFIG_DIR",
};

const AGENT_COMMANDS = `(mcp|plugins?|extensions?|hooks?|skills?|features|config)( marketplace)? (add|set|install|link|enable|disable|remove|rm|uninstall|update|migrate|reset)`;

/** How the subcommands start that change a hook, a policy or an agent's settings, or that act as an approver. */
const GUARD_COMMANDS: Readonly<Record<string, string>> = {
  countersign:
    "hook (un)?install|exec-policy (set|preset)|approvals (set|resolve|answer|deny-all|\\w+list (add|remove))|" +
    "grants revoke|away|back|init|console|companion|store",
  claude: AGENT_COMMANDS,
  codex: AGENT_COMMANDS,
  gemini: AGENT_COMMANDS,
  copilot: AGENT_COMMANDS,
  opencode: AGENT_COMMANDS,
};

/** The packages whose program has another name. */
const PROGRAM_OF = new Map([
  ["claude-code", "claude"],
  ["gemini-cli", "gemini"],
  ["opencode-ai", "opencode"],
]);

/** The program that a word starts, be it a path, a package with its version, or the script that a hook's entry names. */
function programIn(word = ""): string {
  if (word.includes("countersign/") && /\/src\/cli\/bin\.[jt]s$/.test(word)) return "countersign";
  const [name = ""] = word
    .slice(word.lastIndexOf("/") + 1)
    .toLowerCase()
    .split("@");
  return PROGRAM_OF.get(name) ?? name;
}

/** Whether a command changes what guards the agent, though it names no file. */
export function isGuardCommand(words: string[]): boolean {
  const isLaunched = ["node", "npm", "pnpm", "yarn", "bun"].includes(programIn(words[0]));
  const at = words.slice(0, isLaunched ? 5 : 1).findIndex((word) => Object.hasOwn(GUARD_COMMANDS, programIn(word)));
  if (at < 0) return false;
  const args = words.slice(at + 1);
  if (args.filter((word) => word.startsWith("-")).join() === "--help") return false;
  const changes = new RegExp(`^(${GUARD_COMMANDS[programIn(words[at])]})\\b`);
  // A word after a flag may be its value, or the subcommand.
  const isFlag = (word = ""): boolean => word.startsWith("-");
  const operands = args.filter((word) => !isFlag(word));
  const withoutValues = args.filter((word, index) => !isFlag(word) && !/^-[^=]+$/.test(args[index - 1] ?? ""));
  return [operands, withoutValues].some((each) => changes.test(each.join(" ")));
}

/** Folders under the home folder that hold secrets among other things. */
export const HOME_FOLDERS_WITH_SECRETS = ".config .local/share .docker .cargo .claude .codex .gemini .copilot Library";

/** What a glob is tried on when the disk cannot be seen. */
export const SAMPLE_NAMES = ".env .env.local .ssh .aws .netrc .npmrc .git .husky .claude .zshrc";

export function isSecretVariable(name: string): boolean {
  const secret =
    /TOKEN(?!S|IZER)|SECRET|PASSW|CREDENTIAL|APIKEY|(^|_)(KEY|PASS|PAT|AUTH|DSN|COOKIE)$|_KEY_|(DATABASE|DB|REDIS|MONGO(DB)?|WEBHOOK)_UR[IL]/;
  return secret.test(name.toUpperCase()) && name !== "key";
}
