import type { Row, Table } from "../row.ts";
import { ASKS, FETCHES, PUBLISHES, prints, REVEALS, RUNS } from "./common.ts";

/** Each names a program for the toolchain to start. */
const STARTS_PROGRAM = "-exec= -toolexec= -vettool= -ldflags=(*-extld*)";

const build: Row = {
  ...RUNS,
  flags: "* -C=folder -o=write -coverprofile=write -cpuprofile=write -memprofile=write -trace=write -outputdir=write",
  raises: { unknown: STARTS_PROGRAM },
};

const go: Row = {
  style: "go",
  flags: "-C=folder",
  env: "GOOS GOARCH GOARM GOAMD64 GOMAXPROCS GOEXPERIMENT GODEBUG GOWORK GOTRACEBACK GO111MODULE CGO_ENABLED",
  commands: {
    "build test vet generate fix": build,
    // With a version, it is a module from the network and not the project's code.
    run: {
      effect: "run",
      flags: "* -tags= -ldflags= -mod=",
      operands: "script",
      raises: { unknown: `${STARTS_PROGRAM} *@*` },
    },
    "get install": { ...FETCHES, raises: { unknown: STARTS_PROGRAM } },
    fmt: { effect: "edit", flags: "-n -x", operands: "write..." },
    list: {
      ...prints("-m -e -deps -test -find -json=? -f= -tags= -mod=(readonly|vendor)"),
      raises: { network: "-u -versions *@*", unknown: STARTS_PROGRAM },
    },
    doc: prints("-all -c -cmd -short -src -u"),
    "version help": prints("-m -v"),
    env: { ...prints("-json -changed"), raises: { secret: "-w -u" } },
    mod: {
      commands: {
        "tidy download vendor": FETCHES,
        "graph why verify": prints("-m -vendor"),
        "init edit": {
          effect: "edit",
          flags: "-fmt -json -print -go= -module= -require= -droprequire= -replace= -dropreplace=",
          operands: "write",
        },
      },
    },
    work: { commands: { "init use": { effect: "edit", flags: "-r", operands: "list..." }, sync: FETCHES } },
    clean: {
      effect: "edit",
      flags: "-testcache",
      operands: "text...",
      raises: { destroy: "-cache -modcache -fuzzcache -i" },
    },
    tool: { effect: "read", commands: { "goreleaser ko task mage migrate goose atlas": ASKS, "*": build } },
  },
};

export const GO: Table = {
  go,
  "gofmt gofumpt goimports": {
    style: "go",
    effect: "read",
    flags: "-d -e -l -s -extra -r= -local=",
    forms: [{ if: "-w", effect: "edit", operands: "write..." }],
  },
  "golangci-lint": {
    commands: {
      "run fmt": RUNS,
      "version linters formatters help": prints("-v --json --debug --short --format="),
      config: { commands: { "path verify": RUNS } },
      cache: { commands: { status: prints(), clean: RUNS } },
    },
  },
  "staticcheck govulncheck gosec revive deadcode ginkgo mockgen mockery stringer sqlc templ swag wire": RUNS,
  gotestsum: { ...RUNS, raises: { unknown: "--raw-command --post-run-command=" } },
  goreleaser: { ...PUBLISHES, commands: { "check build": RUNS } },
  buf: { commands: { "lint build format generate breaking": RUNS, push: PUBLISHES, registry: REVEALS } },
};
