// The main build and package tools of the languages that have no file of their own, and of the system.

import type { Row, Table } from "../row.ts";
import { ASKS, DESTROYS, FETCHES, interpreter, PUBLISHES, prints, REVEALS, RUNS, scripts, tasks } from "./common.ts";

const RUBY_TOOLS: Table = {
  "rspec rubocop standardrb brakeman": RUNS,
  rails: { commands: { "runner r console c dbconsole db": ASKS, "credentials:*": REVEALS, ...scripts() } },
};

const RUBY: Table = {
  ruby: { ...interpreter("-[wc] -W=? -I=list", "-[er]=code", "-v"), raises: { unknown: "-I=(/*|..*)" } },
  "bundle bundler": {
    forms: [{ if: "-v", effect: "read" }],
    effect: "network",
    commands: {
      // It loads the Gemfile, which is code.
      exec: { effect: "run", operands: "command", commands: RUBY_TOOLS },
      "install update add remove lock outdated": FETCHES,
      "list show info check": RUNS,
      config: REVEALS,
    },
  },
  gem: {
    commands: {
      "list which contents": prints(),
      "install update fetch search": FETCHES,
      build: RUNS,
      "uninstall cleanup": DESTROYS,
      "push yank owner": PUBLISHES,
      "signin exec": ASKS,
    },
  },
  ...RUBY_TOOLS,
};

const JVM: Table = {
  "gradle gradlew": {
    effect: "run",
    shared: `-[qisS] -[xPD]= -p=folder --quiet --info --stacktrace --offline --continue --no-* --tests= --console= --parallel
      --rerun --rerun-tasks --build-cache --warning-mode= --configuration= --dry-run --refresh-dependencies --stop --all`,
    raises: { unknown: "* -I= --init-script=" },
    commands: tasks({
      "bootBuildImage *:bootBuildImage": { effect: "run", raises: { publish: "--publishImage", unknown: "*" } },
    }),
  },
  "mvn mvnw": {
    shared:
      "-[qBUoeX] -am -ntp -[DPT]= -pl= -f=read --quiet --batch-mode --offline --no-transfer-progress --fail-at-end",
    forms: [{ if: "-v", effect: "read" }],
    commands: tasks({ "exec:* *exec-maven-plugin*": ASKS, "scm:checkin scm:tag": PUBLISHES }),
  },
  // One word can hold several commands, or Scala.
  sbt: { raises: { unknown: "*" }, commands: tasks({ "eval console* *;*": ASKS }) },
  java: interpreter("-jar -ea -D=? -Xm* -cp= -classpath= --class-path= --enable-preview", "--source=code", "-version"),
  jar: { commands: { "tf tvf": "read" } },
  javap: { effect: "read", flags: "-[cpsv] -cp= -classpath=", operands: "text..." },
  "javac kotlinc": { ...RUNS, flags: "* -d=write" },
  ktlint: RUNS,
};

const DOTNET: Table = {
  dotnet: {
    forms: [{ if: "--info --list-sdks --list-runtimes", effect: "read" }],
    commands: {
      // `dotnet publish` only builds into a folder.
      "build test run format clean pack publish": {
        ...RUNS,
        flags: "* -o=write --output=write",
        raises: { publish: "*PublishContainer* -t=(*PublishContainer*)" },
      },
      "restore add remove list": FETCHES,
      nuget: { commands: { "push delete": PUBLISHES } },
      "ef tool fsi": ASKS,
    },
  },
};

const APPLE: Table = {
  swift: {
    grantable: false,
    commands: {
      "build test run format": { ...RUNS, grantable: true },
      package: { grantable: true, commands: { "resolve update": FETCHES, "describe clean dump-package": RUNS } },
    },
  },
  xcodebuild: { ...RUNS, style: "go", raises: { publish: "-exportArchive -allowProvisioningUpdates" } },
  "swiftlint swiftformat xcodegen xcbeautify xcpretty": RUNS,
  pod: { commands: { "install update outdated": FETCHES, trunk: PUBLISHES } },
  "xcrun fastlane": ASKS,
  "flutter dart": {
    commands: {
      "test analyze build run format": RUNS,
      pub: { commands: { "get add remove upgrade outdated": FETCHES, publish: PUBLISHES } },
    },
  },
};

const PHP_AND_ELIXIR: Table = {
  php: interpreter("-l", "-r=code", "-v", { artisan: { commands: { "tinker db": ASKS, ...scripts() } } }),
  composer: {
    commands: {
      "install update require remove outdated audit": FETCHES,
      "run run-script": { commands: scripts() },
      "exec global": ASKS,
      config: REVEALS,
      ...scripts(),
    },
  },
  "phpunit pest phpstan psalm phpcs phpcbf php-cs-fixer pint": RUNS,
  mix: {
    commands: {
      "deps.get deps.update": FETCHES,
      "hex.publish": PUBLISHES,
      "ecto.drop ecto.reset ecto.rollback": DESTROYS,
      "run eval cmd do": ASKS,
      ...scripts(),
    },
  },
};

const C_AND_OTHERS: Table = {
  "cc c++ gcc g++ clang clang++": { ...RUNS, flags: "* -o=write", raises: { unknown: "-wrapper -fplugin* -B=" } },
  "clang-format": {
    effect: "read",
    flags: "-n --dry-run --Werror --style=",
    forms: [{ if: "-i", effect: "edit", operands: "write..." }],
  },
  zig: { commands: { build: { ...RUNS, commands: scripts() }, "test run fmt": RUNS, "version env": prints() } },
  "tokei cloc scc": { effect: "read", operands: "list..." },
  shellcheck: { effect: "read", flags: "-[ax] -[efsS]= --external-sources --exclude= --format= --shell= --severity=" },
  shfmt: { effect: "read", flags: "-[dls] -ci -bn -i=", forms: [{ if: "-w", effect: "edit", operands: "write..." }] },
  "yamllint hadolint": { effect: "read", flags: "-s -f= -c=read --strict --format= --no-warnings" },
};

const systemPackages: Row = {
  shared: "-[qy] --quiet --yes",
  commands: {
    "list show policy search info depends": prints("--installed --upgradable"),
    update: FETCHES,
    "install add upgrade dist-upgrade full-upgrade remove purge autoremove del": DESTROYS,
  },
};

const SYSTEM: Table = {
  brew: {
    forms: [{ if: "--prefix --cellar --repository", effect: "read", operands: "text..." }],
    commands: {
      "list ls leaves config": prints("-1 --versions --formula --cask"),
      "info search outdated deps update install fetch": FETCHES,
      "upgrade reinstall uninstall remove rm cleanup autoremove link unlink untap": DESTROYS,
      services: { commands: { "list info": prints(), "*": DESTROYS } },
      "*": ASKS,
    },
  },
  "apt apt-get apt-cache dnf yum apk": systemPackages,
};

export const LANGUAGES: Table = { ...RUBY, ...JVM, ...DOTNET, ...APPLE, ...PHP_AND_ELIXIR, ...C_AND_OTHERS, ...SYSTEM };
