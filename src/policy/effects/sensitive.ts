// Paths and variables that hold secrets or guard the agent. Paths are matched in lower case, as many disks ignore case.

import { listOf } from "./values.ts";

/** Matches a path that ends in one of the names, or lies under one. A colon starts a name too, as in `HEAD:.env`. */
function anyOf(names: string): (path: string) => boolean {
  let pattern: RegExp | undefined;
  return (path) => {
    pattern ??= new RegExp(`(^|[/:])(${listOf(names).join("|").replaceAll(".", "\\.")})(/|$)`);
    return pattern.test(path.toLowerCase());
  };
}

const holdsSecret = anyOf(`
  .ssh .gnupg .aws .azure .kube .oci .password-store .countersign .openclaw library/keychains .local/share/keyrings
  .config/(gh|hub|glab-cli|gcloud|op|doctl|rclone|sops|github-copilot|git/credentials) .docker/config.json
  [._]netrc .npmrc .pypirc .pgpass .my.cnf .git-credentials .vault-token .s3cfg .boto .htpasswd .terraformrc
  .(cargo|gem|terraform.d)/credentials[^/]* .m2/settings.xml .gradle/gradle.properties huggingface/token
  .bundle/config (.config/containers|.?composer)/auth.json .fly/config.yml .config/(pip/pip.conf|pypoetry/auth.toml)
  .claude.json .(claude|codex|gemini|cursor)/(.credentials|auth|oauth_creds).json opencode/auth.json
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
  .claude(?!/(worktrees|plans|projects|todos)(/|$)) .codex(?!/worktrees/) .gemini .opencode opencode.jsonc?
  .cursor/(hooks|cli|permissions)[^/]* .github/hooks .vscode/(settings|tasks).json .?mcp(_config)?.json
  claude_desktop_config.json (claude-code|claudecode)/managed-[^/]* etc/codex countersign.json5?
  .(bash|zsh|ksh|csh)rc .(bash_|z)?(profile|login|logout) .zshenv .bash_aliases .config/fish .ripgreprc
  library/launch(agents|daemons) .config/(systemd|autostart)`);

/** Folders that hold a guard among other things, so that to move, replace or delete one changes the guard. */
export const holdsGuard = (path: string): boolean => /\/\.(git|cursor|vscode)$/i.test(path);

/** Folders under the home folder that hold secrets among other things. */
export const HOME_FOLDERS_WITH_SECRETS = ".config .local/share .docker .cargo .claude .codex .gemini Library";

/** What a glob is tried on when the disk cannot be seen. */
export const SAMPLE_NAMES = ".env .env.local .ssh .aws .netrc .npmrc .git .husky .claude .zshrc";

export function isSecretVariable(name: string): boolean {
  const secret =
    /TOKEN(?!S|IZER)|SECRET|PASSW|CREDENTIAL|APIKEY|(^|_)(KEY|PASS|PAT|AUTH|DSN|COOKIE)$|_KEY_|(DATABASE|DB|REDIS|MONGO(DB)?|WEBHOOK)_UR[IL]/;
  return secret.test(name.toUpperCase()) && name !== "key";
}
