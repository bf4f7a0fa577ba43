import type { Table } from "../row.ts";

/** Tools that search, compare and transform text. special/scripts.ts reads the scripts of sed, awk and jq. */
export const TEXT_TOOLS: Table = {
  "echo printf tr seq expr yes": { effect: "read", flags: "*", operands: "text..." },
  "cat tac rev nl od hexdump strings cmp comm paste join fold fmt expand unexpand column": {
    effect: "read",
    flags: "*",
  },
  wc: { effect: "read", flags: "-[clLmw] --lines --words --bytes --chars", operands: "list..." },
  "head tail": { effect: "read", flags: "-# -[qvfFrz] -[nc]= --lines= --bytes= --quiet --follow=? --pid=" },
  cut: {
    effect: "read",
    flags: "-[snwz] -[bcdf]= --delimiter= --fields= --characters= --complement --output-delimiter=",
  },
  "less more": { effect: "read", flags: "-[FNRSX]", raises: { unknown: "+*" } },
  "bat batcat": { effect: "read", flags: "-[pnA] -[lr]= --plain --style= --color= --line-range= --paging=(never)" },
  sort: {
    effect: "read",
    flags: `-[bcCdfghiMmnrRsuVz] -[ktS]= -o=write --output=write --key= --field-separator= --reverse --unique --stable
      --numeric-sort --human-numeric-sort --version-sort --ignore-case`,
    raises: { unknown: "--compress-program" },
  },
  uniq: { effect: "read", flags: "-[cdDiuz] -[fsw]= --count --repeated --unique", operands: "read write" },
  xxd: { effect: "read", flags: "-[abeipru] -ps -[cglos]=", operands: "read write" },
  base64: { effect: "read", flags: "-[dD] -[wb]= -i=read -o=write --decode --wrap=", operands: "read" },
  iconv: { effect: "read", flags: "-[cls] -[ft]= -o=write" },
  "diff colordiff": {
    effect: "read",
    flags: `-# -[abBcdEiNpqrstuwyZ] -[CUWxIL]= --brief --recursive --unified=? --color=? --side-by-side --exclude= --label=
      --width= --ignore-* --new-file --suppress-common-lines --strip-trailing-cr`,
  },
  "grep ggrep egrep fgrep zgrep": {
    effect: "read",
    flags: `-# -[EFGPiyvwxclLoqsbHhnTZzaIrRU] -[ABCm]= --color=? --colour=? --include=read --exclude= --exclude-dir=
      --max-count= --context= --after-context= --before-context= --binary-files= --line-buffered --line-number --count
      --recursive --ignore-case --invert-match --only-matching --quiet --extended-regexp --fixed-strings --perl-regexp
      --word-regexp --files-with-matches --files-without-match --with-filename --no-* --null --text`,
    operands: "text read...",
    forms: [{ if: "-e= --regexp= -f=read --file=read", operands: "read..." }],
  },
  rg: {
    effect: "read",
    flags: `-[iSsvwxclLoqbHINnFPUaup0.] -[ABCmMtTjrEd]= -g=read --glob=read --iglob=read --type= --type-not= --type-add=
      --color= --colors= --max-* --max-count= --max-depth= --max-columns= --max-filesize= --context= --after-context=
      --before-context= --replace= --sort= --sortr= --engine= --encoding= --hidden --no-* --line-number --count --column
      --count-matches --ignore-case --smart-case --case-sensitive --invert-match --only-matching --quiet --fixed-strings
      --word-regexp --pcre2 --multiline --multiline-dotall --files-with-matches --files-without-match --with-filename
      --heading --json --vimgrep --stats --trim --text --null --follow --passthru --pretty --type-list --unrestricted`,
    raises: { unknown: "--pre= --hostname-bin= -z --search-zip" },
    operands: "text read...",
    forms: [
      { if: "--files", operands: "list..." },
      { if: "-e= --regexp= -f=read --file=read", operands: "read..." },
    ],
  },
  ag: { effect: "read", flags: "-[isSvwclLoQu] -[ABCGm]= --hidden --ignore=", operands: "text read..." },
  "sed gsed": {
    effect: "read",
    flags: "-[nErsuz] -e= --expression= --quiet --silent --regexp-extended --null-data",
    raises: { edit: "-i=? --in-place=?", unknown: "-f=read --file=read" },
    operands: "text...",
  },
  "awk gawk mawk nawk": {
    effect: "read",
    flags: "-[Fv]=",
    raises: { unknown: "-[feEil]= --file= --source= --load= --include=" },
    operands: "text...",
  },
  "jq gojq": {
    effect: "read",
    flags: `-[rcsneSjaRCM] --raw-output --compact-output --slurp --null-input --exit-status --sort-keys --raw-input --tab
      --join-output --stream --seq --args --indent= --arg== --argjson== --slurpfile==read --rawfile==read`,
    operands: "text read...",
  },
  yq: {
    effect: "read",
    flags: `-[reCMNnPcyY] -[opI]= --output-format= --input-format= --indent= --prettyPrint --no-colors --no-doc
      --exit-status --null-input --unwrapScalar=? --raw-output`,
    raises: { edit: "-i --inplace --in-place", unknown: "-[sf] --split-exp* --from-file= --expression= --security-*" },
    operands: "text...",
  },
  xmllint: { effect: "read", flags: "--noout --format --html --nonet --xpath= --schema=read -o=write --output=write" },
  plutil: { flags: "-[sr]", forms: [{ if: "-p -lint", effect: "read", grantable: true }], grantable: false },
  shuf: { effect: "read", flags: "-[ni]= -o=write" },
  sd: { effect: "read", flags: "-[Fs] -[fn]= --fixed-strings", operands: "text text write..." },
  bc: { effect: "read", flags: "-[lq]" },
};
