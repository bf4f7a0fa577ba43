// Clients of other systems, and programs that start other programs.

import type { Row, Table } from "../row.ts";
import { ASKS, FETCHES, PUBLISHES, prints, REVEALS, RUNS } from "./common.ts";

/** The verbs that cloud tools have in common. They only add to `unknown`, so that a card says what is at stake. */
const cloud: Row = {
  ...ASKS,
  raises: {
    publish: "deploy publish up apply push release --prod",
    destroy: "delete delete-* destroy terminate-* rm rb remove reset",
    secret: "login secret secrets secretsmanager keyvault configure token get-token *-access-token get-login-password",
  },
};

export const CLOUD: Table = {
  "aws gcloud gsutil az doctl hcloud oci eksctl cdk sam serverless sls sst pulumi terragrunt argocd flux skaffold":
    cloud,
  "vercel netlify fly flyctl heroku railway render wrangler firebase supabase convex eas stripe kamal modal": cloud,
};

const launcher: Row = { effect: "none", operands: "command" };

export const REMOTE: Table = {
  "ssh mosh telnet nc ncat netcat socat sftp ftp lftp http https xh grpcurl websocat ngrok cloudflared tailscale": ASKS,
  // A colon marks a path on another machine.
  "scp rsync rclone": {
    ...ASKS,
    operands: "read...",
    raises: { publish: "*:*", destroy: "--delete* --remove-source-files" },
  },
  "psql pg_dump pg_restore pgcli mysql mysqldump mariadb sqlite3 duckdb mongo mongosh redis-cli valkey-cli": ASKS,
  "clickhouse clickhouse-client cqlsh sqlcmd snowsql bq createdb etcdctl kcat": ASKS,
  "sqlx diesel migrate atlas dbmate flyway liquibase dbt celery s3cmd mc hf huggingface-cli cap surge": ASKS,
  "dropdb dropuser": "destroy",
  ...CLOUD,
  "ansible ansible-playbook vagrant packer nomad consul act": ASKS,
  "mail mailx sendmail mutt msmtp": PUBLISHES,
  "op bw pass gopass vault sops doppler infisical security secret-tool keyring ssh-add": REVEALS,
  "tmux screen zellij open xdg-open osascript automator shortcuts expect script code cursor subl": ASKS,
  "nodemon watchexec entr concurrently pm2 forever foreman overmind hyperfine dotenv direnv nix nix-shell devbox": ASKS,
  "gdb lldb dlv valgrind perf dtrace dtruss py-spy samply": ASKS,
  "cross-env dotenvx env-cmd npm-run-all run-s run-p start-server-and-test xvfb-run chronic unbuffer retry": ASKS,
  "aws-vault sshpass proxychains* devcontainer distrobox wsl sandbox-exec firejail bwrap systemd-run": ASKS,
  "asdf rbenv nodenv": { commands: { "list current version versions which": prints(), install: FETCHES, "*": ASKS } },
  // It shortens a command's output for an agent, and a hook may put it before every command.
  rtk: {
    ...launcher,
    flags: "-[uv] --ultra-compact --verbose",
    commands: {
      proxy: launcher,
      // These hand their words to a shell, so a quoted word may be a whole command.
      "test err summary": { ...launcher, effect: "run", raises: { unknown: "*;* *&* *|* *$* *`* *>*" } },
      "read json": "read",
      "lint format": RUNS,
      "init config": REVEALS,
    },
  },
  // Another agent does what it is told, out of this policy's sight.
  "claude codex gemini copilot cursor-agent opencode openclaw aider goose amp droid qwen crush": ASKS,
};
