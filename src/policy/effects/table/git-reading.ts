import type { Row, Table } from "../row.ts";
import { prints } from "./common.ts";

// From git-diff(1) and git-rev-list(1), whose options most of git's reading commands share.
const DIFF = `-[pusabwWRDzrtmc] -[UMCBlX]=? -[SGI]= -O=read --no-* --patch* --raw --cc --binary --text --minimal --patience
  --histogram --numstat --shortstat --summary --compact-summary --name-only --name-status --check --full-index --quiet
  --exit-code --cached --staged --merge-base --function-context --pickaxe-* --ignore-* --find-* --color* --word-diff*
  --stat* --dirstat* --unified=? --abbrev=? --relative=? --submodule=? --diff-filter= --diff-algorithm= --diff-merges=
  --src-prefix= --dst-prefix= --inter-hunk-context= --irreversible-delete --ours --theirs --base --root --output=write`;
const REVISIONS = `-# -[iEFPg] -[nL]= --all --all-match --not --branches=? --tags=? --remotes=? --glob= --exclude= --reflog
  --walk-reflogs --max-count= --skip= --since= --after= --until= --before= --author= --committer= --grep= --invert-grep
  --regexp-ignore-case --extended-regexp --fixed-strings --perl-regexp --merges --merge --min-parents= --max-parents=
  --first-parent --ancestry-path=? --full-history --full-diff --simplify-* --cherry* --left-* --right-only --boundary
  --reverse --topo-order --date-order --author-date-order --graph --oneline --pretty=? --format=? --date= --relative-date
  --abbrev-commit --decorate* --source --parents --children --follow --count --objects --notes=? --use-mailmap
  --show-signature --show-notes=? --timestamp`;

/** `git show HEAD:.env` prints a file that no operand names as a path. */
const COMMITTED_SECRETS = [".env", ".env.local", ".env.production", "*.pem", "*.key"]
  .map((name) => `*:${name} *:*/${name}`)
  .join(" ");

export const GIT_HISTORY: Row = {
  effect: "read",
  flags: `${DIFF} ${REVISIONS}`,
  raises: { unknown: "--ext-diff --textconv", secret: COMMITTED_SECRETS },
};

/** How `git branch`, `git tag` and `git for-each-ref` choose and show refs. */
export const REF_FILTERS = "--contains --no-contains --merged --no-merged --points-at";
export const REF_FORMAT = "--sort= --format= --color=? --no-color --column=? --no-column --ignore-case --omit-empty";

/** The subcommands of git that never change anything. */
export const GIT_READING: Table = {
  "log show diff whatchanged rev-list diff-tree diff-index diff-files range-diff": GIT_HISTORY,
  shortlog: prints("-# -[nsec] --numbered --summary --email --all --no-merges --since= --until= --author= --format=?"),
  status: {
    effect: "read",
    flags: `-[sbvz] -u=? --short --branch --long --verbose --show-stash --ahead-behind --renames --no-* --porcelain=?
      --untracked-files=? --ignored=? --ignore-submodules=? --column=?`,
    operands: "list...",
  },
  "blame annotate": {
    effect: "read",
    flags: `-[bcefnlpstw] -[MC]=? -L= --porcelain --line-porcelain --root --show-* --date= --since= --abbrev=? --reverse
      --first-parent --ignore-rev= --ignore-revs-file=read --color-*`,
  },
  grep: {
    effect: "read",
    flags: `-# -[acEFGhHiIlLnoPpqrvwWz] -[ABCem]= -f=read --cached --untracked --no-* --exclude-standard --line-number
      --recurse-submodules --invert-match --ignore-case --word-regexp --extended-regexp --fixed-strings --perl-regexp
      --files-with* --name-only --only-matching --count --color=? --break --heading --column --full-name --and --or --not
      --all-match --quiet --show-function --function-context --context= --after-context= --before-context= --max-count=
      --max-depth=`,
    raises: { unknown: "-O=? --open* --textconv" },
  },
  "ls-files": {
    effect: "read",
    flags: `-[cdfikmostuvz] -x= --cached --deleted --modified --others --ignored --stage --unmerged --directory --eol
      --no-empty-directory --exclude= --exclude-standard --full-name --recurse-submodules --error-unmatch --deduplicate
      --abbrev=? --format=`,
    operands: "list...",
  },
  "ls-tree": prints("-[drtlz] --long --name-only --name-status --object-only --full-* --abbrev=? --format="),
  "cat-file": {
    effect: "read",
    flags: "-[ptse] --batch=? --batch-check=? --batch-all-objects",
    raises: { unknown: "--textconv --filters", secret: COMMITTED_SECRETS },
  },
  "for-each-ref": prints(`${REF_FILTERS} ${REF_FORMAT} --count= --exclude=`),
  // No option of these writes a file or starts a program.
  "rev-parse merge-base show-ref show-branch name-rev describe cherry count-objects var version": prints("*"),
  "check-ignore check-attr check-ref-format check-mailmap patch-id": prints("*"),
  fsck: prints("-v --full --strict --unreachable --dangling --connectivity-only --name-objects --no-*"),
  "verify-commit verify-tag verify-pack": prints("-[vs] --verbose --raw --stat-only"),
  help: prints("-[ag] --all --guides"),
};
