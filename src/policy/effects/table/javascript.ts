import type { Row, Table } from "../row.ts";
import { ASKS, DESTROYS, FETCHES, PUBLISHES, prints, REVEALS, RUNS, scripts } from "./common.ts";
import { JAVASCRIPT_TOOLS } from "./javascript-tools.ts";
import { CLOUD } from "./remote.ts";

/** Each makes a package manager start another program, or load other settings. */
const STARTS_PROGRAM = "--script-shell= --node-options= --userconfig= --globalconfig= --git= --shell= --config.*";
const GLOBAL = "-g --global --location=";

const install: Row = { ...FETCHES, raises: { destroy: GLOBAL, unknown: STARTS_PROGRAM } };
const script: Row = { ...RUNS, raises: { unknown: STARTS_PROGRAM } };
const inventory = prints("-[agpl] --all --global --json --long --parseable --depth= --omit= --prod --dev --recursive");

/** pnpm, Yarn and Bun start a program if no script has its name. */
const SCRIPTS_AND_TOOLS: Table = {
  ...JAVASCRIPT_TOOLS,
  ...CLOUD,
  "sh bash zsh env git gh npx npm python python3 dotenv cross-env concurrently": ASKS,
  "docker kubectl helm terraform ssh scp rsync curl psql sudo kill": ASKS,
  ...scripts(script),
};

/** Without a script's name, these list the scripts. */
const run = (commands: Table): Row => ({ effect: "read", commands });
const exec: Row = { effect: "none", operands: "package" };

/** The subcommands that npm, pnpm, Yarn and Bun share. */
const PACKAGES: Table = {
  "install i ci add update up upgrade uninstall remove rm un dedupe prune rebuild": install,
  "view info show outdated search audit ping whoami": { ...install, raises: { unknown: STARTS_PROGRAM } },
  "ls list ll why explain root prefix bin": inventory,
  "pack version": script,
  "publish unpublish deprecate dist-tag owner access team": PUBLISHES,
  "login logout adduser token": REVEALS,
  config: { commands: { get: { ...prints(), raises: { secret: "*auth* *token* *Token* *password*" } }, "*": REVEALS } },
  "link unlink": DESTROYS,
  "cache store": { commands: { "ls dir path status verify": prints(), "clean clear prune rm": DESTROYS } },
  // These fetch a package of any name and run it.
  "create init": ASKS,
  help: prints(),
};

const NPM_FLAGS = `-s -w= -ws --silent --quiet --loglevel= --workspace= --workspaces --if-present --prefix=folder
  --no-audit --no-fund`;
const NPX_FLAGS = "-[yq] --yes --no --no-install --quiet --silent --offline --prefer-offline --bun -w= --workspace=";

const npx: Row = { ...exec, flags: NPX_FLAGS, raises: { unknown: "-[pc]= --package= --call=" } };

const VERSION = [{ if: "-v", effect: "read" as const }];

const npm: Row = {
  forms: VERSION,
  shared: NPM_FLAGS,
  commands: {
    ...PACKAGES,
    "run run-script": run({ env: REVEALS, ...scripts(script) }),
    "test t start stop restart": script,
    "exec x": npx,
    pkg: { commands: { get: prints("--json"), "set delete fix": { effect: "edit", operands: "text..." } } },
    "*": ASKS,
  },
};

const pnpm: Row = {
  forms: VERSION,
  shared: `-[rsw] -F= -C=folder --recursive --silent --workspace-root --parallel --stream --if-present --filter=
    --reporter= --dir=folder`,
  commands: {
    ...PACKAGES,
    "run run-script": run({ env: REVEALS, ...scripts(script) }),
    exec,
    dlx: npx,
    "env setup self-update": DESTROYS,
    ...SCRIPTS_AND_TOOLS,
  },
};

const YARN: Table = {
  ...PACKAGES,
  run: run(SCRIPTS_AND_TOOLS),
  exec,
  dlx: npx,
  global: DESTROYS,
  npm: { commands: { ...PACKAGES, "*": ASKS } },
  ...SCRIPTS_AND_TOOLS,
};

const yarn: Row = {
  forms: VERSION,
  effect: "network",
  shared: "-s --silent --frozen-lockfile --immutable --cwd=folder",
  commands: {
    workspace: { commands: { "*": { commands: YARN } } },
    workspaces: { commands: { "list info": inventory, "*": ASKS } },
    ...YARN,
  },
};

const bunRun: Row = {
  flags: "-b -F= --bun --silent --watch --hot --if-present --filter= --cwd=folder -[ep]=code --eval=code --print=code",
  raises: { unknown: "-r= --preload=" },
};

/** Bun's first operand may also be a file. One outside the project, or its input, is not the project's code. */
const BUN_SCRIPTS: Table = { "- /* ../* rm": ASKS, ...SCRIPTS_AND_TOOLS };

const bun: Row = {
  forms: VERSION,
  ...bunRun,
  commands: {
    ...PACKAGES,
    run: { ...bunRun, commands: BUN_SCRIPTS },
    test: RUNS,
    build: { ...RUNS, flags: "* --outdir=write --outfile=write" },
    x: npx,
    pm: { commands: { "ls bin hash": inventory } },
    "repl exec": ASKS,
    upgrade: DESTROYS,
    ...BUN_SCRIPTS,
  },
};

const deno: Row = {
  commands: {
    "run serve": { effect: "none", flags: "* -c= --config=", operands: "script", raises: { unknown: "*:*" } },
    task: { effect: "read", flags: "-q --quiet", commands: scripts(), raises: { unknown: "--eval" } },
    "test bench check lint doc info compile coverage": RUNS,
    fmt: { effect: "edit", flags: "-q --quiet --check", operands: "write..." },
    "install add remove cache outdated": install,
    eval: { effect: "none", flags: "*", operands: "code text..." },
    "publish deploy": PUBLISHES,
    "*": ASKS,
  },
};

export const JAVASCRIPT: Table = {
  npm,
  pnpm,
  yarn,
  bun,
  deno,
  "npx pnpx bunx": npx,
  ...JAVASCRIPT_TOOLS,
  "nvm fnm volta corepack": {
    commands: { "ls list current which": prints(), "install use enable prepare": FETCHES, "*": ASKS },
  },
};
