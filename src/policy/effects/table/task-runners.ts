import type { Row, Table } from "../row.ts";
import { ASKS, DESTROYS, FETCHES, prints, REVEALS, RUNS, scripts, tasks } from "./common.ts";

// mise separates several tasks with `:::`.
const miseTasks = scripts({ ...RUNS, raises: { unknown: "::: --shell=" } });

const mise: Row = {
  shared: "-[qvy] -C=folder --quiet --verbose --yes --silent --cd=folder",
  commands: {
    "run r": { effect: "run", flags: "-f -[jo]= --force --raw --jobs= --output=", commands: miseTasks },
    "exec x": { effect: "none", operands: "command", raises: { unknown: "-c= --command= *@*" } },
    "ls list current which where version doctor help": prints("-[cJ] --current --installed --json"),
    tasks: { ...prints("--all --json"), commands: { "ls info deps": prints("--all --json"), "*": ASKS } },
    "install i use upgrade up outdated ls-remote latest": { ...FETCHES, raises: { destroy: "-g --global" } },
    "uninstall prune implode self-update": DESTROYS,
    // `trust` lets a folder's config run code, and `env` prints its secrets.
    "trust settings set env": REVEALS,
    "watch w en shell": ASKS,
    ...miseTasks,
  },
};

export const TASK_RUNNERS: Table = {
  // Even `make -n` runs the makefile's $(shell …). A variable such as CC=… counts as a task, so no grant hides it.
  "make gmake": {
    effect: "run",
    shared: `-[Bikns] -j=? -C=folder -f=script --always-make --keep-going --dry-run --just-print --silent --quiet --jobs=?
      --no-print-directory --directory=folder --file=script`,
    raises: { unknown: "-E= --eval= *" },
    commands: tasks(),
  },
  just: {
    effect: "run",
    shared: "-[qvn] --quiet --verbose --dry-run --unsorted",
    forms: [{ if: "-l -s= --list --summary --show= --dump", effect: "read" }],
    raises: { unknown: "-c= --command= --shell= --set== *" },
    commands: tasks(),
  },
  task: {
    effect: "run",
    shared: "-[fpsv] -d=folder --force --parallel --silent --verbose --dry --dir=folder",
    forms: [{ if: "-[la] --list --list-all", effect: "run" }],
    raises: { unknown: "*" },
    commands: tasks(),
  },
  mise,
  "rake mage ninja": {
    effect: "run",
    raises: { unknown: "* -[eEp]= --execute*" },
    shared: "-[vT] -j= -C=folder --trace --tasks",
    commands: tasks(),
  },
  "bazel bazelisk buck2": {
    commands: {
      "build test coverage query cquery info": { ...RUNS, raises: { unknown: "--run_under=" } },
      run: { commands: scripts() },
      fetch: FETCHES,
    },
  },
  cmake: {
    ...RUNS,
    flags: "* -B=write --build=write",
    raises: {
      unknown: "-E -P=",
      publish: "--target=(*deploy*|*publish*|*upload*)",
      destroy: "--install --target=(install)",
    },
  },
  ctest: RUNS,
};
