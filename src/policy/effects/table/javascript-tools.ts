// The programs that a JavaScript project installs. javascript.ts has the package managers that start them.

import type { Row, Table } from "../row.ts";
import { ASKS, DESTROYS, FETCHES, interpreter, PUBLISHES, REVEALS, RUNS, scripts, tasks, valued } from "./common.ts";

/** It loads the project's config or plugins, and with one of these flags it rewrites its operands. */
const fixer = (fixes: string): Row => ({
  effect: "run",
  flags: "* -o=write --output-file=write",
  operands: "read...",
  forms: [{ if: fixes, operands: "write..." }],
});

const PRELOADS = "-r --require --import --loader --experimental-loader --test-reporter";
const nodeScript = interpreter(
  `-[cT] --check --watch --no-* --trace-* --experimental-* --enable-source-maps --expose-gc --max-old-space-size=
    --input-type= --conditions= --env-file= -r= --require= --import= --loader=
    --transpile-only --esm --tsconfig=read -P=read --project=read --unhandled-rejections= --stack-size= --test-*`,
  "-[ep]=code -pe=code --eval=code --print=code",
  "-v --version",
);
const node: Row = {
  ...nodeScript,
  // A module may be preloaded by its name or from the project, but a URL can hold code.
  raises: { unknown: `-i --interactive --inspect* --run= ${valued(PRELOADS, "*:*|/*|..*")}` },
  forms: nodeScript.forms?.toSpliced(1, 0, { if: "--test", effect: "run", operands: "read...", grantable: true }),
};

const TURBO_FLAGS = "* -F= --filter= --concurrency= --output-logs= --log-order= --ui= --cwd=folder";

export const JAVASCRIPT_TOOLS: Table = {
  "node nodejs ts-node vite-node": node,
  tsx: { ...node, commands: { watch: node } },
  "tsc tsgo vue-tsc": { ...RUNS, flags: "* --outDir=write --outFile=write --declarationDir=write" },
  "vitest jest mocha ava tap karma cypress svelte-check knip madge depcheck publint attw typedoc lint-staged": RUNS,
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
    shared: "--outDir=write",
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
  "rimraf kill-port": DESTROYS,
  "zx shx": ASKS,
};
