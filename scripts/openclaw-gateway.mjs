#!/usr/bin/env node
// Runs a real OpenClaw gateway on loopback, with no model, no channels and no calls to the outside.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";

const VERSION = "2026.9.6";
const USAGE = `Usage: scripts/openclaw-gateway.mjs --state DIR --token TOKEN [--port 18789] [--config JSON]
       scripts/openclaw-gateway.mjs --state DIR [--token TOKEN] -- ARGS
       scripts/openclaw-gateway.mjs --install

Runs a gateway in the foreground. --config is merged over its openclaw.json. With ARGS, it runs that openclaw
command against the gateway in DIR instead, such as: -- devices list. A node has a DIR of its own, and needs the
gateway's token: -- node run --host 127.0.0.1 --port 18789

The first run installs OpenClaw ${VERSION} (about 850 MB) under ~/.cache, or in OPENCLAW_ROOT. It needs Node 24.
As root, OpenClaw offers no Always. With OPENCLAW_UNPRIVILEGED=1, root runs it as the user nobody (Linux only).`;

const cache = process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
const root = resolve(process.env.OPENCLAW_ROOT || join(cache, `openclaw-${VERSION}`));
// OpenClaw is particular about its Node, so it gets one of its own.
const node = join(root, "node_modules/node/bin/node");

function install() {
  const marker = join(root, "installed");
  if (existsSync(marker)) return;
  mkdirSync(root, { recursive: true });
  const env = { ...process.env, PATH: dirname(node) + delimiter + process.env.PATH };
  const add = (...args) =>
    execFileSync("npm", ["install", "--prefix", root, "--no-audit", "--no-fund", ...args], { env, stdio: [0, 2, 2] });
  add("node@24");
  add("--ignore-scripts", `openclaw@${VERSION}`);
  writeFileSync(marker, "");
}

const isSection = (value) => value?.constructor === Object;

function merge(base, over) {
  if (!isSection(base) || !isSection(over)) return over;
  return { ...base, ...Object.fromEntries(Object.entries(over).map(([key, value]) => [key, merge(base[key], value)])) };
}

function configure(state, { port, token, config }) {
  const quiet = {
    gateway: {
      mode: "local",
      bind: "loopback",
      port: Number(port),
      auth: { mode: "token", token },
      controlUi: { enabled: false },
    },
    logging: { file: join(state, "gateway.log") },
    agents: { defaults: { heartbeat: { every: "0m" } } },
    discovery: { mdns: { mode: "off" } },
    models: { catalogRefresh: { enabled: false } },
    update: { checkOnStart: false },
    ...Object.fromEntries(["browser", "cron", "plugins", "telemetry"].map((key) => [key, { enabled: false }])),
  };
  writeFileSync(join(state, "openclaw.json"), JSON.stringify(merge(quiet, JSON.parse(config)), null, 2), {
    mode: 0o600,
  });
}

/** The user nobody cannot enter root's home, so the install is mounted in the state folder, for this process alone. */
function asNobody(state) {
  const folder = join(state, "install");
  mkdirSync(folder, { recursive: true });
  execFileSync("chown", ["-R", "65534:65534", state]);
  const steps =
    'mount --bind -o ro "$1" "$2" && shift 2 && exec setpriv --reuid 65534 --regid 65534 --clear-groups "$@"';
  return { folder, launcher: ["/usr/bin/unshare", "--mount", "sh", "-c", steps, "sh", root, folder] };
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    state: { type: "string" },
    token: { type: "string" },
    port: { type: "string", default: "18789" },
    config: { type: "string", default: "{}" },
    install: { type: "boolean" },
    help: { type: "boolean" },
  },
});
const serves = positionals.length === 0;

if (values.install) {
  install();
} else if (values.help || !values.state || (serves && !values.token) || !process.execve) {
  console.error(USAGE);
  process.exitCode = values.help ? 0 : 2;
} else {
  install();
  const state = resolve(values.state);
  const home = join(state, "home");
  mkdirSync(home, { recursive: true });
  if (serves) configure(state, values);
  process.chdir(home);
  const dropsRoot = process.env.OPENCLAW_UNPRIVILEGED && process.getuid() === 0;
  const { folder, launcher } = dropsRoot ? asNobody(state) : { folder: root, launcher: [] };
  const [ownNode, main] = ["node/bin/node", "openclaw/openclaw.mjs"].map((path) => join(folder, "node_modules", path));
  // None of the caller's environment is passed on: it may hold keys for models and chat platforms.
  process.execve(launcher[0] ?? ownNode, [...launcher, ownNode, main, ...(serves ? ["gateway", "run"] : positionals)], {
    PATH: [dirname(ownNode), "/usr/bin", "/bin"].join(delimiter),
    HOME: home,
    DO_NOT_TRACK: "1",
    OPENCLAW_STATE_DIR: state,
    ...(!serves && values.token && { OPENCLAW_GATEWAY_TOKEN: values.token }),
    OPENCLAW_DISABLE_BONJOUR: "1",
    OPENCLAW_EXEC_SHELL_SNAPSHOT: "0",
    OPENCLAW_NO_AUTO_UPDATE: "1",
    OPENCLAW_NO_RESPAWN: "1",
  });
}
