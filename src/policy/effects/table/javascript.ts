import type { Row, Table } from "../row.ts";
import { ASKS, DESTROYS, FETCHES, interpreter, PUBLISHES, prints, REVEALS, RUNS, scripts, tasks } from "./common.ts";

/** Each makes a package manager start another program, or load other settings. */
const STARTS_PROGRAM = "--script-shell= --node-options= --userconfig= --globalconfig= --git= --shell= --config.*";
const GLOBAL = "-g --global --location=";

const install: Row = { ...FETCHES, raises: { destroy: GLOBAL, unknown: STARTS_PROGRAM } };
const script: Row = { ...RUNS, raises: { unknown: STARTS_PROGRAM } };
const inventory = prints("-[agpl] --all --global --json --long --parseable --depth= --omit= --prod --dev --recursive");

/** Without a script's name, these list the scripts. */
const run = (flags: string): Row => ({ effect: "read", flags, commands: scripts(script) });
const exec = (role: "command" | "package", flags: string): Row => ({ effect: "none", flags, operands: role });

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

const npx: Row = { ...exec("package", NPX_FLAGS), raises: { unknown: "-[pc]= --package= --call=" } };

const npm: Row = {
  shared: NPM_FLAGS,
  commands: {
    ...PACKAGES,
    "run run-script": run(""),
    "test t start stop restart": script,
    "exec x": npx,
    pkg: { commands: { get: prints("--json"), "set delete fix": { effect: "edit", operands: "text..." } } },
    "*": ASKS,
  },
};

const pnpm: Row = {
  shared: `-[rsw] -F= -C=folder --recursive --silent --workspace-root --parallel --stream --if-present --filter=
    --reporter= --dir=folder`,
  commands: {
    ...PACKAGES,
    "run run-script": run(""),
    exec: exec("command", ""),
    dlx: npx,
    "env setup self-update": DESTROYS,
    ...scripts(script),
  },
};

const YARN: Table = {
  ...PACKAGES,
  run: run(""),
  exec: exec("command", ""),
  dlx: npx,
  node: ASKS,
  global: DESTROYS,
  npm: { commands: { ...PACKAGES, "*": ASKS } },
  ...scripts(script),
};

const yarn: Row = {
  effect: "network",
  shared: "-s --silent --frozen-lockfile --immutable --cwd=folder",
  commands: {
    workspace: { commands: { "*": { commands: YARN } } },
    workspaces: { commands: { "list info": inventory, "*": ASKS } },
    ...YARN,
  },
};

const SOURCE_FILE = "*.js *.mjs *.cjs *.jsx *.ts *.mts *.cts *.tsx */*";

/** Bun's first operand is a file to run, or else the name of a script. */
const bunRun: Row = {
  flags: "-b -F= --bun --silent --watch --hot --if-present --filter= --cwd=folder -[ep]=code --eval=code --print=code",
  forms: [{ if: SOURCE_FILE, effect: "none", operands: "script" }],
  raises: { unknown: "-r= --preload=" },
};

const bun: Row = {
  ...bunRun,
  commands: {
    ...PACKAGES,
    run: { ...bunRun, commands: scripts() },
    test: RUNS,
    build: { ...RUNS, flags: "* --outdir=write --outfile=write" },
    x: npx,
    pm: { commands: { "ls bin hash": inventory } },
    "repl exec": ASKS,
    upgrade: DESTROYS,
    ...scripts(),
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

/** It loads the project's config or plugins, and with one of these flags it rewrites its operands. */
const fixer = (fixes: string): Row => ({
  effect: "run",
  flags: "*",
  operands: "read...",
  forms: [{ if: fixes, operands: "write..." }],
});

const nodeScript = interpreter(
  `-[cT] --check --watch --no-* --trace-* --experimental-* --enable-source-maps --expose-gc --max-old-space-size=
    --input-type= --conditions= --env-file=read --import=(tsx|tsx/esm) --transpile-only --esm --tsconfig=read --test-*`,
  "-[ep]=code -pe=code --eval=code --print=code",
  "-v --version",
);
const node: Row = {
  ...nodeScript,
  raises: { unknown: "-[ir] --interactive --require= --import= --loader= --experimental-loader= --inspect*" },
  forms: nodeScript.forms?.toSpliced(1, 0, { if: "--test", effect: "run", operands: "read...", grantable: true }),
};

const TURBO_FLAGS = "* -F= --filter= --concurrency= --output-logs= --log-order= --ui= --cwd=folder";

export const JAVASCRIPT: Table = {
  npm,
  pnpm,
  yarn,
  bun,
  deno,
  "npx pnpx bunx": npx,
  "node nodejs tsx ts-node vite-node": node,
  "tsc tsgo vue-tsc": { ...RUNS, flags: "* --outDir=write --outFile=write --declarationDir=write" },
  "vitest jest mocha ava tap karma cypress svelte-check knip madge depcheck publint attw typedoc": RUNS,
  "webpack rollup esbuild tsup tsdown parcel swc babel tailwindcss postcss sass": {
    ...RUNS,
    flags: "* -o=write --output=write --outdir=write --outfile=write --out-dir=write",
  },
  "eslint oxlint stylelint markdownlint markdownlint-cli2 cspell": fixer("--fix"),
  prettier: fixer("-w --write"),
  biome: { commands: { "check lint format ci": fixer("--write --fix --apply --apply-unsafe") } },
  playwright: { commands: { "test show-report": RUNS, install: FETCHES, "install-deps uninstall": DESTROYS } },
  "vite next nuxt nuxi astro remix svelte-kit storybook ng nest expo react-scripts docusaurus vitepress tauri": {
    ...RUNS,
    commands: scripts(),
  },
  turbo: {
    shared: TURBO_FLAGS,
    commands: { run: { commands: tasks() }, "login logout link": REVEALS, ...tasks() },
  },
  "nx lerna": {
    commands: { run: { commands: scripts() }, "exec run-many affected": ASKS, version: PUBLISHES, ...scripts() },
  },
  changeset: { commands: { "add status version": RUNS, publish: PUBLISHES } },
  "semantic-release release-it np gh-pages": PUBLISHES,
  // These act on whichever database the project's settings name.
  "prisma drizzle-kit": {
    commands: { "generate format validate check": RUNS, "*": { ...ASKS, raises: { destroy: "reset --force-reset" } } },
  },
  rimraf: DESTROYS,
  "nvm fnm volta corepack": { commands: { "ls list current which": prints(), install: FETCHES, "exec run": ASKS } },
};
