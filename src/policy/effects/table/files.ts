import type { Table } from "../row.ts";

/** Tools for files and archives, with GNU's flags and BSD's. special/copy.ts judges the operands of cp, mv and ln. */
export const FILE_TOOLS: Table = {
  "ls dir vdir eza exa lsd stat du df realpath readlink": { effect: "read", flags: "*", operands: "list..." },
  "basename dirname pwd": { effect: "read", flags: "*", operands: "text..." },
  tree: {
    effect: "read",
    flags:
      "-[adfilpsughDFqNQrtvcUCnxJXA] -[LPI]= -o=write --dirsfirst --noreport --prune --gitignore --du --charset= --filelimit=",
    operands: "list...",
  },
  file: { effect: "read", flags: "-[bhiIkLNrsz] --brief --mime --mime-type --mime-encoding", operands: "list..." },
  "fd fdfind": {
    effect: "read",
    flags: `-[HIiusgFalLp01q] -[etdESc]= --hidden --no-ignore --glob --full-path --absolute-path --type= --extension=
      --exclude= --max-depth= --max-results= --size= --color= --changed-within= --changed-before=`,
    raises: { unknown: "-x -X --exec --exec-batch" },
    operands: "text list...",
  },
  "md5 md5sum sha1sum sha256sum sha512sum shasum b2sum cksum": {
    effect: "read",
    flags: "-[bcqrt] -[as]= --check --quiet --status --tag",
    operands: "list...",
  },
  mkdir: { effect: "edit", flags: "-[pv] -m= --parents --verbose --mode=", operands: "write..." },
  rmdir: { effect: "edit", flags: "-v --ignore-fail-on-non-empty", operands: "write..." },
  touch: { effect: "edit", flags: "-[acm] -[dt]= -r=list --date= --no-create", operands: "write..." },
  mktemp: { effect: "edit", flags: "-[dqut] --directory --suffix=(.*) -p=write", operands: "write..." },
  "tee sponge": { effect: "read", flags: "-[aip] --append", operands: "write..." },
  truncate: { effect: "edit", flags: "-c -s= --size=", operands: "write..." },
  // A mode such as -x looks like a flag, and then the first operand is a file.
  chmod: {
    effect: "edit",
    flags: "-[fvc]",
    operands: "text write...",
    raises: { destroy: "-R --recursive" },
    forms: [{ if: "-[rwx]", operands: "write..." }],
  },
  cp: {
    effect: "edit",
    flags: "-[rRapPdfinuvcX] -t= --recursive --archive --force --no-clobber --verbose --preserve=? --target-directory=",
    operands: "text...",
  },
  mv: { effect: "edit", flags: "-[finuv] -t= --force --no-clobber --verbose --target-directory=", operands: "text..." },
  ln: { effect: "edit", flags: "-[sfv] --symbolic --force --verbose", operands: "text..." },
  "rm grm unlink": { effect: "edit", flags: "-[rRfdiIv] --recursive --force --dir --verbose", operands: "delete..." },
  "shred srm trash chown chgrp chflags chattr dd mkfs* fdisk parted wipefs": { effect: "destroy", flags: "*" },
  "nm otool objdump readelf": { effect: "read", flags: "-[aCdDghlLrsStTuUW] --demangle", operands: "list..." },
  "install ditto": { flags: "-[dDpv] -m=", operands: "read... write" },
  xattr: { effect: "read", flags: "-[lrvx] -p=", operands: "list..." },
  // An archive may hold links and hooks, so to unpack one is not a plain edit.
  "tar gtar bsdtar": {
    flags: "-[zjJavpk] -f=read -C=folder --file=read --gzip --zstd --exclude= --strip-components=",
    raises: { unknown: "-[IF] --use-compress-program --to-command --checkpoint-action --rsh-command --info-script" },
    forms: [
      { if: "-x --extract", effect: "unknown" },
      {
        if: "-c --create",
        effect: "edit",
        flags: "-f=write --file=write",
        raises: { unknown: "-[CIF] --use-compress-program --checkpoint-action" },
      },
      { if: "-t --list", effect: "read" },
    ],
    operands: "read...",
    // The first word needs no dash.
    commands: { "tf tvf tzf tzvf tvzf ztf ztvf": "read" },
  },
  unzip: { flags: "-[oqnj] -d=write", forms: [{ if: "-[lptvZ]", effect: "read" }] },
  zip: {
    effect: "edit",
    flags: "-[rqjy] -# -x=",
    operands: "write read...",
    raises: { unknown: "-T -TT --unzip-command" },
  },
  "zcat gzcat bzcat xzcat zipinfo": "read",
  "gzip gunzip bzip2 bunzip2 xz unxz zstd": {
    flags: "-[dkfqv] -# --decompress --keep",
    operands: "write...",
    forms: [{ if: "-[clt] --stdout --list --test", effect: "read", operands: "read..." }],
  },
  patch: { flags: "-[NRsf] -p= -i=read", forms: [{ if: "--dry-run", effect: "read" }] },
};
