import type { Row, Table } from "../row.ts";
import { ASKS, always, DESTROYS, PUBLISHES, prints, REVEALS } from "./common.ts";
import { GIT_HISTORY, GIT_READING, REF_FILTERS, REF_FORMAT } from "./git-reading.ts";

// Git accepts any unambiguous start of a long option, so the grave ones are listed by their start, as in `--ha*`.

const edits = (flags = ""): Row => ({ effect: "edit", flags, operands: "text..." });

/** The hooks are among what guards the agent. */
const SKIPS_HOOKS = "--no-veri*";

const TRANSFER = `-[qv46] -j=? --quiet --verbose --progress --no-* --depth= --shallow-since= --filter= --jobs=? --tags
  --recurse-submodules=?`;
const FETCH = `${TRANSFER} -[apt] --all --prune --dry-run --deepen= --unshallow --set-upstream`;
/** These name a program for git to start. */
const HELPERS = "--upl* --exec* ext::*";

const CHECKOUT = "-[qt] --quiet --detach --track=? --no-track --guess --no-guess --progress --recurse-submodules";

const PICK: Row = {
  ...edits("-[nxs] -[mX]= --continue --quit --no-commit --no-edit --signoff --mainline= --ff --allow-empty* --empty="),
  raises: { destroy: "--ab* --sk*" },
};

const STASH_FLAGS = "-[kuqS] -m= --keep-index --no-keep-index --include-untracked --staged --quiet --message=";

const CONFIG_FLAGS = `-z --local --worktree --show-* --name-only --null --includes --bool --int --path --type= --default=
  --all --regexp --get --get-all --get-regexp --global --system -f=read --file=read`;
const CHANGES_CONFIG = "--uns* --ad* --rep* --ren* --rem* -e --ed*";
const CREDENTIAL_KEYS = "*extraheader *extraHeader *token* *password*";

/** A key is read as a subcommand: alone it is printed, and with a value it is set. Many keys name a program or a hook. */
const config: Row = {
  // After a key, `--help` is the value to set.
  help: "",
  flags: CONFIG_FLAGS,
  raises: { secret: CHANGES_CONFIG },
  forms: [{ if: "-l --list", effect: "read" }],
  commands: {
    "get list": { ...prints(CONFIG_FLAGS), raises: { secret: CREDENTIAL_KEYS } },
    [`set unset edit rename-section remove-section ${CREDENTIAL_KEYS}`]: REVEALS,
    // Setting one of these starts nothing, but with --global it changes a file outside the project.
    "user.name user.email commit.gpgsign": {
      effect: "read",
      forms: [{ if: "*", effect: "unknown", operands: "text" }],
    },
    "*": { ...prints(), raises: { secret: "* -*" } },
  },
};

/** `git checkout NAME` discards changes if NAME is a path. These look more like a path than like a branch. */
const PATH_LIKE = [
  ".* */.* */ /* :* *file README LICENSE",
  ...[..."abcdefghijklmnopqrstuvwyz"].map((letter) => `*.${letter}*`),
  "*.xm* *.xc* docs test",
  ..."src lib app apps packages crates cmd internal pkg tests scripts".split(" ").map((name) => `${name} ${name}/*`),
].join(" ");
const DISCARDS = "-[fpm] -B= --f* --ou* --th* --pa* --me* --conflict= --";

const WORKING_TREE: Table = {
  "add stage": {
    effect: "edit",
    flags: "-[AnuvN] --all --update --dry-run --verbose --intent-to-add --renormalize --ignore-* --chmod= -f --force",
    // Staging a key is the step before publishing it.
    operands: "read...",
  },
  // Amending does what a soft reset and a commit do, and only a push can make others see it.
  commit: {
    ...edits(`-[aqsvio] -[mC]= -F=read -S=? --all --quiet --verbose --signoff --only --include --message= --file=read
      --author= --date= --fixup= --squash= --trailer= --cleanup= --reuse-message= --reset-author --allow-empty*
      --amend --no-edit --gpg-sign=? --no-gpg-sign --dry-run`),
    raises: { secret: `-n ${SKIPS_HOOKS}` },
  },
  mv: { effect: "edit", flags: "-[knv] --dry-run --verbose", operands: "write...", raises: { destroy: "-f --f*" } },
  rm: {
    // Without --force, git refuses to remove a file whose content it does not hold.
    effect: "edit",
    flags: "-[nqr] --cached --dry-run --quiet --ignore-unmatch",
    forms: [
      { if: "--cached", flags: "-f --force", operands: "list..." },
      { if: "*", ...DESTROYS },
    ],
  },
  checkout: {
    effect: "edit",
    flags: CHECKOUT,
    operands: "text delete...",
    raises: { destroy: `${DISCARDS} ${PATH_LIKE}` },
    forms: [{ if: "-b= --orphan=", operands: "text", raises: { destroy: DISCARDS } }],
  },
  switch: { ...edits(`${CHECKOUT} -d -c= --create= --orphan=`), raises: { destroy: "-f -C= --f* --di*" } },
  restore: {
    ...DESTROYS,
    forms: [{ if: "-S --staged", effect: "edit", raises: { destroy: "-W --w*" } }],
  },
  reset: {
    ...edits("-[qN] --soft --mixed --quiet --intent-to-add"),
    raises: { destroy: "--h --ha* --me* --k*" },
  },
  clean: {
    ...DESTROYS,
    forms: [{ if: "-n --dry-run", effect: "read", raises: { destroy: "--no-d*" } }],
    flags: "-[dfqxX] -e= --force --quiet --exclude=",
  },
  stash: {
    ...edits(STASH_FLAGS),
    commands: {
      "push save create": edits(STASH_FLAGS),
      "pop apply branch": edits("-q --quiet --index"),
      "list show": { ...GIT_HISTORY, flags: `${GIT_HISTORY.flags} --include-untracked` },
      "drop clear": DESTROYS,
    },
  },
  // A patch may change any file, an agent's settings included.
  apply: {
    flags: `-[3Rv] -[pC]= --3way --index --cached --reject --verbose --recount --unidiff-zero --whitespace= --ignore-*
      --include= --exclude= --reverse`,
    forms: [{ if: "--check --stat --numstat --summary", effect: "read" }],
    raises: { destroy: "--uns*" },
  },
  am: { flags: "-[3qsk] --3way --signoff --continue", raises: { destroy: "--ab* --sk*" } },
  "cherry-pick revert": PICK,
  "read-tree": { ...edits("-[mnv] --reset --empty"), raises: { destroy: "-u" } },
  "update-index": edits("-q --refresh --really-refresh --chmod= --assume-unchanged --no-assume-unchanged"),
  "checkout-index": DESTROYS,
  "sparse-checkout": { commands: { list: prints() } },
};

const HISTORY: Table = {
  branch: {
    effect: "read",
    flags: `-[qvi] --quiet --verbose --abbrev=? --no-abbrev --show-current ${REF_FORMAT}`,
    raises: { destroy: "-[dDfMC] --d* --forc*" },
    forms: [
      { if: "-[mc] -u= --move --copy --set-upstream-to= --unset-upstream", effect: "edit", operands: "text..." },
      { if: `-[lar] --list --all --remotes ${REF_FILTERS}`, flags: `-[lar] ${REF_FILTERS}`, operands: "text..." },
      { if: "*", effect: "edit", flags: "-t --track=? --no-track", operands: "text text" },
    ],
  },
  tag: {
    effect: "read",
    flags: `-i ${REF_FORMAT}`,
    raises: { destroy: "-[df] --d* --forc*" },
    forms: [
      { if: `-[lv] -n=? --list --verify ${REF_FILTERS}`, operands: "text..." },
      { if: "*", ...edits("-[as] -m= -F=read --annotate --sign --no-sign --message= --file=read") },
    ],
  },
  // A merge loses nothing and nobody else sees it yet, but it is a step that a person wants to hear of each time.
  merge: { ...ASKS, raises: { destroy: "--ab*", secret: SKIPS_HOOKS } },
  "merge-tree": prints("-z --write-tree --trivial-merge --name-only --messages --no-messages --merge-base="),
  "rebase filter-branch filter-repo replace update-ref prune": DESTROYS,
  "gc repack maintenance": { ...always("unknown"), raises: { destroy: "--prune=?" } },
  reflog: { ...GIT_HISTORY, commands: { "show list exists": GIT_HISTORY, "expire delete drop": DESTROYS } },
  "symbolic-ref": { effect: "read", flags: "-q --quiet --short", operands: "text", raises: { destroy: "-d --d*" } },
  notes: {
    effect: "read",
    flags: "--ref=",
    commands: { "list show": prints(), "add append": edits("-m= --message="), "remove prune": DESTROYS },
  },
  bisect: {
    commands: {
      "start good bad old new skip reset": edits("--first-parent --no-checkout"),
      log: prints(),
      run: { effect: "edit", operands: "command" },
    },
  },
  "format-patch": {
    ...edits("-# -[nNks] -v= -o=write --output-directory=write --stdout --cover-letter --signoff --root --base="),
  },
  archive: {
    effect: "read",
    flags: "-[lv] --format=(tar|tgz|tar.gz|zip) --prefix= -o=write --output=write",
    raises: { unknown: "--remote= --exec=" },
  },
  "hash-object": { effect: "read", flags: "-t= --stdin --no-filters", raises: { edit: "-w" } },
};

const REPOSITORIES: Table = {
  init: {
    effect: "edit",
    flags: "-q -b= --quiet --bare --initial-branch= --object-format=",
    operands: "write",
    raises: { secret: "--te*" },
  },
  clone: {
    effect: "network",
    flags: `${TRANSFER} -n -[bo]= --branch= --origin= --single-branch --bare --mirror --sparse --shallow-submodules`,
    operands: "text write",
    raises: { unknown: `${HELPERS} -[uc]= --co* --te*` },
  },
  fetch: { effect: "network", flags: FETCH, operands: "text...", raises: { unknown: HELPERS, destroy: "-f --fo* +*" } },
  pull: {
    effect: "network",
    flags: `${FETCH} --ff --ff-only --autostash --stat`,
    operands: "text...",
    raises: {
      unknown: `${HELPERS} -[sX]= --no-rebase --no-ff --sq* --allow-unrelated-histories`,
      destroy: "-[rf] --reb* --fo* +*",
      secret: SKIPS_HOOKS,
    },
  },
  "ls-remote": {
    effect: "network",
    flags: "-[qth] --heads --branches --tags --refs --symref --exit-code --get-url --sort=",
    operands: "text...",
    raises: { unknown: HELPERS },
  },
  push: { ...PUBLISHES, raises: { destroy: "-[fd] --force* --de* --mi* --pru* +* :*", secret: SKIPS_HOOKS } },
  "send-email send-pack http-push imap-send": PUBLISHES,
  remote: {
    effect: "read",
    flags: "-v --verbose",
    commands: {
      "get-url": prints("--push --all"),
      "show update prune": { effect: "network", flags: "-[np] --prune --dry-run", operands: "text..." },
      // These decide where a later push goes.
      "add set-url rename set-head set-branches": ASKS,
      "remove rm": DESTROYS,
    },
  },
  worktree: {
    commands: {
      list: prints("-[vz] --porcelain --verbose"),
      add: {
        effect: "edit",
        flags: `${CHECKOUT} -d -b= --no-checkout --orphan --lock`,
        operands: "write text",
        raises: { destroy: "-f -B= --f*" },
      },
      move: { effect: "edit", operands: "write write" },
      "lock unlock repair prune": edits("-[nv] --dry-run --verbose --reason="),
      remove: DESTROYS,
    },
  },
  submodule: {
    effect: "read",
    flags: "-q --quiet",
    commands: {
      "status summary": prints("--cached --recursive"),
      "init sync": edits("--recursive"),
      "add update": {
        effect: "network",
        flags: `${TRANSFER} -b= --init --recursive --remote`,
        operands: "text...",
        raises: { destroy: "-f --fo* --reb*", unknown: "--merge" },
      },
      deinit: DESTROYS,
      foreach: ASKS,
    },
  },
  subtree: { commands: { push: PUBLISHES, "*": ASKS } },
  lfs: {
    commands: {
      "ls-files status env version": prints("-[lsn] --long --size --name-only --all"),
      "fetch pull": always("network"),
      "push lock unlock": PUBLISHES,
      "prune migrate": DESTROYS,
      "install uninstall update": REVEALS,
    },
  },
  config,
  "credential credential-*": REVEALS,
};

export const GIT: Table = {
  git: {
    shared: "--help",
    help: "-h --help",
    flags: "-P -C=folder --no-pager --no-optional-locks --no-replace-objects --literal-pathspecs",
    raises: { unknown: "-c= --config-env= --exec-path=? --git-dir= --work-tree=" },
    env: "GIT_AUTHOR_* GIT_COMMITTER_* GIT_TERMINAL_PROMPT GIT_OPTIONAL_LOCKS GIT_MERGE_AUTOEDIT",
    // Any other subcommand may be an alias, and so may stand for a push.
    commands: { ...GIT_READING, ...WORKING_TREE, ...HISTORY, ...REPOSITORIES, "*": ASKS },
  },
  // Each of these rewrites or pushes history under subcommands of its own.
  "gt jj but hg svn sl hub git-filter-repo bfg": ASKS,
  "pre-commit prek lefthook": {
    commands: { run: always("run"), "install uninstall": REVEALS, "autoupdate install-hooks": always("network") },
  },
  husky: REVEALS,
};
