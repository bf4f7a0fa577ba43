import type { Row, Table } from "../row.ts";
import { ASKS, DESTROYS, FETCHES, PUBLISHES, prints, REVEALS, RUNS, scripts } from "./common.ts";

/** `--config` can set a runner, a linker or a wrapper for the compiler. */
const STARTS_PROGRAM = { unknown: "--config= -Z=" };

// Even `cargo check` runs the project's build scripts and macros.
const build: Row = { ...RUNS, flags: "* --target-dir=write", raises: STARTS_PROGRAM };

const SELECTION = `-[pF]= --package= --features= --all-features --no-default-features --workspace --all --target=
  --manifest-path=read`;

const COMMANDS: Table = {
  "build b check c test t bench run r clippy doc d fix rustc rustdoc package": build,
  "nextest llvm-cov tarpaulin insta miri expand machete udeps deny": build,
  "xtask make tauri": { ...build, commands: scripts(build) },
  fmt: {
    effect: "edit",
    flags: "-p= --all --package= --manifest-path=write",
    operands: "write...",
    forms: [{ if: "--check", effect: "read", operands: "text..." }],
  },
  "tree metadata pkgid locate-project version help": prints(
    `${SELECTION} -d -[eif]= --duplicates --edges= --invert= --depth= --prefix= --format= --format-version= --no-deps`,
  ),
  "add remove rm update fetch vendor generate-lockfile search info install binstall audit outdated": {
    ...FETCHES,
    raises: STARTS_PROGRAM,
  },
  "new init": { effect: "edit", flags: "--bin --lib --name= --edition= --vcs=", operands: "write" },
  clean: { effect: "edit", flags: "-p= --package= --release --doc" },
  uninstall: DESTROYS,
  "publish yank owner release": PUBLISHES,
  "login logout": REVEALS,
  "watch script sqlx": ASKS,
};

export const RUST: Table = {
  cargo: {
    shared: "-[qv] --quiet --verbose --locked --frozen --offline --color= --help --version",
    raises: STARTS_PROGRAM,
    forms: [{ if: "-V --list", effect: "read" }],
    env: "RUST_LOG RUST_BACKTRACE RUST_TEST_THREADS CARGO_TERM_* CARGO_INCREMENTAL CARGO_BUILD_JOBS SQLX_OFFLINE",
    // `+nightly` chooses a toolchain.
    commands: { ...COMMANDS, "+stable +beta +nightly +nightly-* +1.*": { commands: COMMANDS } },
  },
  rustc: { ...RUNS, flags: "* -o=write --out-dir=write", raises: { unknown: "-C=(linker*) -Z=" } },
  rustfmt: {
    effect: "edit",
    flags: "-[qvl] --edition=",
    operands: "write...",
    forms: [{ if: "--check", effect: "read", operands: "read..." }],
  },
  rustup: {
    commands: {
      "show which": prints(),
      "update install check": FETCHES,
      "toolchain target component": {
        commands: { list: prints("-v --installed"), "add install": FETCHES, "remove uninstall": DESTROYS },
      },
      run: { effect: "none", operands: "text command" },
      "default self": DESTROYS,
    },
  },
  "wasm-pack trunk maturin": { commands: { login: REVEALS, ...scripts() } },
};
