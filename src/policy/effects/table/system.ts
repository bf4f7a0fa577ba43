import type { Table } from "../row.ts";

/** Builtins, wrappers, and tools for processes and the system. */
export const SYSTEM_TOOLS: Table = {
  ": true false": { effect: "none", flags: "*", operands: "text..." },
  wait: { effect: "none", operands: "text..." },
  "sleep which whereis type where whence uname whoami id groups uptime nproc sw_vers getconf locale tty cal free vm_stat lscpu lsblk uuidgen pgrep pidof pstree netstat w who tput clear":
    { effect: "read", flags: "*", operands: "text..." },
  // On macOS it starts a command.
  arch: { effect: "read", flags: "-arm64 -arm64e -x86_64 -i386 -arch=", operands: "command" },
  "xcode-select": { forms: [{ if: "-p --print-path", effect: "read" }], operands: "" },
  "pkg-config": { effect: "read", flags: "--libs --cflags --exists --modversion --list-all", operands: "text..." },
  ulimit: { effect: "read", flags: "-[aHScnsuv]", operands: "" },
  mount: { effect: "read", raises: { destroy: "* -*" }, operands: "text..." },
  "jobs dirs": { effect: "read", flags: "-[lpv]", operands: "" },
  "test [": { effect: "none", flags: "*", operands: "text..." },
  // Some of its options print each process's variables.
  ps: {
    effect: "read",
    flags: "-[AaefFlxwjmrcHMTv] -[opuUgGtC]= --sort= --forest --no-headers --ppid= --pid=",
    operands: "text...",
    raises: { secret: "-E e ew* eww* a*e a*ew*" },
  },
  lsof: { effect: "read", flags: "-[nPtaUlw] -[is]=? -[pcud]=", operands: "list..." },
  ss: { effect: "read", flags: "-[tulnpaxs46H]", operands: "text..." },
  top: { effect: "read", flags: "-b -[lnop]= -pid= -stats=", operands: "" },
  date: {
    effect: "read",
    flags: "-[ujR] -I=? -[dvr]= -f=read --utc --date= --iso-8601=? --rfc-3339=",
    operands: "",
    forms: [{ if: "-j +*", operands: "text..." }],
    raises: { destroy: "-s= --set=" },
  },
  hostname: { effect: "read", flags: "-[sfiI]", operands: "" },
  sysctl: { effect: "read", flags: "-[an]", operands: "text...", raises: { destroy: "-w *=*" } },
  man: { effect: "read", flags: "-[kfw]", operands: "text...", raises: { unknown: "-[PHC] --pager --html" } },
  printenv: { effect: "secret", flags: "-0", forms: [{ if: "*", effect: "read", operands: "text..." }] },
  "gpg ssh-keygen pbpaste": { effect: "secret", flags: "*" },
  kill: { effect: "destroy", flags: "*", operands: "text...", forms: [{ if: "-l", effect: "read" }] },
  "pkill killall shutdown reboot halt poweroff umount diskutil useradd userdel passwd iptables": {
    effect: "destroy",
    flags: "*",
    operands: "text...",
  },
  fuser: { effect: "read", flags: "-[uv] -n=", operands: "list...", raises: { destroy: "-k --kill" } },
  crontab: { effect: "destroy", flags: "*", forms: [{ if: "-l", effect: "read", raises: { destroy: "-[er]" } }] },
  "systemctl launchctl": {
    shared: "--user --no-pager --all -[la] --type= --state=",
    commands: { "status list list-* is-* show cat print": "read", "*": { effect: "destroy", flags: "*" } },
  },
  journalctl: {
    effect: "read",
    flags: "-[befrxk] -[unpo]= --user --no-pager --since= --until= --unit=",
    operands: "text...",
  },
  defaults: { commands: { "read read-type domains find": "read", "write delete": { effect: "destroy", flags: "*" } } },

  "sudo doas": {
    effect: "destroy",
    flags: "-[EHnSbkis] -[ug]= --preserve-env=? --user=",
    operands: "command",
    grantable: false,
  },
  "su runuser pkexec chroot nsenter": { effect: "destroy", flags: "* -c=shell", grantable: false },
  env: {
    effect: "secret",
    flags: "-0 -u= --unset= -C=folder --chdir=folder",
    raises: { unknown: "-i --ignore-environment -P= -S=shell --split-string=shell" },
    operands: "command",
    forms: [{ if: "*", effect: "none" }],
  },
  command: {
    effect: "none",
    flags: "-p",
    operands: "command",
    forms: [{ if: "-[vV]", effect: "read", operands: "text..." }],
  },
  "exec builtin noglob nocorrect setsid busybox toybox": { effect: "none", operands: "command" },
  time: { effect: "none", flags: "-[plv] -f= -o=write", operands: "command" },
  "timeout gtimeout": {
    effect: "none",
    flags: "-v -[ks]= --signal= --kill-after= --foreground --preserve-status",
    operands: "text command",
  },
  nice: { effect: "none", flags: "-# -n=", operands: "command" },
  stdbuf: { effect: "none", flags: "-[ioe]=", operands: "command" },
  caffeinate: { effect: "none", flags: "-[dimsu] -t=", operands: "command" },
  nohup: { effect: "edit", operands: "command" },
  flock: { effect: "none", flags: "-[sxn] -w= -c=shell", operands: "write command" },
  "watch parallel strace ltrace": { flags: "* -[nj]=", operands: "command", grantable: false },
  // special/launchers.ts adds what it reads from its input to the command.
  xargs: {
    effect: "none",
    flags: "-[0rtx] -[IJnLPds]= -i=? -a=read --null --no-run-if-empty --max-args= --max-procs= --replace=?",
    operands: "command",
  },
  "jshell kotlin scala groovy clojure clj elixir iex erl ghci runghc tclsh irb pry at vi vim nvim nano emacs ed ex": {
    flags: "*",
    grantable: false,
  },

  "ping dig nslookup host traceroute whois": { effect: "network", flags: "*", operands: "text..." },

  "perl lua luajit Rscript julia fish pwsh": {
    flags: "-[wlnpa] -[eEcr]=code",
    operands: "script",
    grantable: false,
    forms: [
      { if: "-[eEcr]=code", operands: "read..." },
      { if: "*", effect: "run", grantable: true },
      { if: "-v", effect: "read" },
    ],
  },
};
