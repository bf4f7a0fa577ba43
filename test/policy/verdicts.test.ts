import { symlinkSync } from "node:fs";
import { afterAll, describe, expect, test, vi } from "vitest";
import { rememberable } from "../../src/policy/remember.ts";
import { judge } from "../../src/policy/verdict.ts";
import { makeMachine, policyOf } from "./machine.ts";
import { ALLOWED, ASKED, DENIED } from "./verdict-table.ts";

const machine = makeMachine();
afterAll(machine.remove);
vi.stubEnv("HOME", machine.at("home"));

const inTrusted =
  "env flock nice nohup stdbuf timeout sh bash zsh fish busybox cut uniq head tail tr wc grep sort jq rev nl";
const inBin =
  "ls git rg rm curl make echo printf test [ pwd true cat python3 node ruby perl php lua osascript npx npm sudo xargs fold whoami which zcompile";
for (const name of inTrusted.split(" ")) machine.program(`trusted/${name}`);
for (const name of inBin.split(" ")) machine.program(`bin/${name}`);
for (const path of "work/rg work/ls work/env work/bash work/head work/sub/tool home/tools/fmt home/tools/deep/fmt".split(
  " ",
)) {
  machine.program(path);
}
symlinkSync(machine.at("trusted/bash"), machine.at("bin/runner"));
machine.write("work/lockfile", "");
symlinkSync(machine.at("work/new-file"), machine.at("work/dangling"));
symlinkSync(machine.at("work/sub"), machine.at("home/tools/link"));

const allowlist = [
  ..."ls rg echo printf test [ pwd true cat cd node ruby perl php lua osascript runner npx which zcompile ~/tools/*".split(
    " ",
  ),
  { pattern: "git", argPattern: "^(status|log( --oneline)?|diff .*)$" },
  { pattern: "python3", argPattern: "^safe\\.py$" },
  { pattern: machine.at("bin/make"), argPattern: "^$" },
  machine.at("work/sub/tool"),
];
const exec = {
  strictInlineEval: true,
  safeBins: "cut uniq head tail tr wc grep sort jq rev nl fold".split(" "),
  safeBinTrustedDirs: [machine.at("trusted")],
  safeBinProfiles: {
    nl: { allowedValueFlags: ["-w", "--starting-line-number"], deniedFlags: ["-f"] },
    jq: {},
    fold: {},
  },
};
const env = { PATH: `${machine.at("bin")}:${machine.at("trusted")}`, HOME: machine.at("home") };

const judged = (command, knobs = {}, call = {}, entries = allowlist) =>
  judge({ command, cwd: machine.at("work"), env, ...call }, policyOf({ ...exec, ...knobs }, entries));

describe.each([
  ["allow", ALLOWED],
  ["ask", ASKED],
  ["deny", DENIED],
])("the verdict is %s for", (verdict, commands) => {
  test.each(commands.map((command) => [command]))("%j", (command) => {
    const judgement = judged(command);
    expect(judgement.verdict, judgement.reasons.join("\n")).toBe(verdict);
    expect(judgement.reasons).not.toEqual([]);
  });
});

describe("the knobs", () => {
  test.each([
    [{ mode: "deny" }, "deny deny deny"],
    [{ mode: "allowlist" }, "allow deny ask"],
    [{ mode: "ask" }, "allow ask ask"],
    [{ mode: "auto" }, "allow ask ask"],
    [{ mode: "full" }, "allow allow ask"],
    [{ mode: "full", strictInlineEval: false }, "allow allow allow"],
    [{ strictInlineEval: false }, "allow ask allow"],
    [{ security: "full" }, "allow allow ask"],
    [{ security: "full", ask: "always" }, "ask ask ask"],
    [{ ask: "always" }, "ask ask ask"],
    [{ security: "deny", ask: "always" }, "deny deny deny"],
  ])("%j makes a match, a miss and inline code: %s", (knobs, expected) => {
    expect(["ls", "rm x > y", "node -e 1"].map((command) => judged(command, knobs).verdict).join(" ")).toBe(expected);
  });

  test("a call can tighten the policy, and cannot loosen it", () => {
    expect(judged("ls", {}, { ask: "always" }).verdict).toBe("ask");
    expect(judged("ls", {}, { security: "deny" }).reasons).toEqual(["security is deny (--security)"]);
    expect(judged("rm x", { mode: "full" }, { security: "allowlist" }).verdict).toBe("deny");
    expect(judged("rm x", {}, { security: "full", ask: "off" }).verdict).toBe("ask");
    expect(judged("rm x", { mode: "allowlist" }, { ask: "always" }).verdict).toBe("deny");
  });

  test("a skill's program passes only with autoAllowSkills, and only through PATH", () => {
    const verdict = (command, autoAllowSkills) =>
      judge({ command, cwd: machine.at("work"), env }, policyOf({ autoAllowSkills }, [], { skills: { bins: ["rg"] } }))
        .verdict;
    expect([verdict("rg x", true), verdict("rg x", false), verdict("./rg x", true)]).toEqual(["allow", "ask", "ask"]);
  });

  test("grep and sort are safe bins only by choice", () => {
    const verdicts = ["wc -l", "grep -e x", "sort"].map(
      (command) => judged(command, { safeBins: policyOf().safeBins }).verdict,
    );
    expect(verdicts).toEqual(["allow", "ask", "ask"]);
    expect(policyOf().safeBins).toEqual(["cut", "uniq", "head", "tail", "tr", "wc"]);
  });

  test("a profile cannot open what a built-in filter refuses", () => {
    const safeBinProfiles = { sort: { allowedValueFlags: ["-o"], maxPositional: 2, deniedFlags: ["-r"] } };
    const verdicts = ["sort -o out", "sort in", "sort -r", "sort -n"].map(
      (each) => judged(each, { safeBinProfiles }).verdict,
    );
    expect(verdicts).toEqual(["ask", "ask", "ask", "allow"]);
  });
});

describe("finding the executable", () => {
  test("a bare name does not match a program that a relative folder of PATH finds", () => {
    for (const first of [".", ""]) {
      expect(judged("rg x", {}, { env: { PATH: `${first}:${env.PATH}` } }).verdict).toBe("ask");
    }
  });

  test("a pattern that starts with ! matches nothing, rather than everything else", () => {
    expect(judged("rm x", {}, {}, ["!l*", "!/nowhere/*"]).verdict).toBe("ask");
  });

  test("an entry for a wrapper or a shell does not cover what it starts", () => {
    for (const command of ["env rm x", "env A=1 ls", "bash -c 'rm x'", "ls | sh", "busybox rm x"]) {
      expect(judged(command, {}, {}, ["env", "bash", "sh", "busybox", "ls"]).verdict, command).toBe("ask");
    }
  });

  test.each([
    ["flock new-file", "flock", "it may create its lock file"],
    ["nohup", "nohup", "it writes nohup.out"],
  ])("%s can write a file, so it needs an entry of its own", (wrapper, entry, reason) => {
    expect(judged(`${wrapper} wc`, {}, {}, []).reasons[0]).toContain(reason);
    const verdicts = ["wc", "rm x"].map((inner) => judged(`${wrapper} ${inner}`, {}, {}, [entry]).verdict);
    expect(verdicts).toEqual(["allow", "ask"]);
  });

  test("a wrapper outside the trusted folders needs an entry of its own", () => {
    const untrusted = { safeBinTrustedDirs: [] };
    expect(judged("nice ls", untrusted).verdict).toBe("ask");
    expect(judged("nice ls", untrusted, {}, ["nice", "ls"]).verdict).toBe("allow");
  });
});

// The reviewer sees a command whose only obstacle is a redirection.
test.each([
  ["ls {a,*(e:rm:)} > out", ["a redirection", "parentheses that are not quoted"]],
  ["ls > {a,*(e:rm:)}", ["a redirection", "parentheses that are not quoted"]],
  ["cat <<< $a[i]", ["a redirection", "an expansion with an operator"]],
  ["cat <<EOF\n$a[i]\nEOF", ["a redirection", "an expansion with an operator"]],
  ["cat <<EOF\nit's (only) $TEXT\nEOF", ["a redirection"]],
  ["cat <<'EOF'\n$a[i]\nEOF", ["a redirection"]],
  ["2>&1 cat <<-A <<B >> out | wc\n\ta\n\tA\nb\nB\nls", ["a redirection"]],
  ["ls > out; ls (#`rm x`", ["a redirection", "a syntax error (text that belongs to no command)"]],
  ["ls $(pwd)", ["a command substitution"]],
])("the obstacles in %j are %j", (command, obstacles) => {
  expect(judged(command).obstacles.map(({ text }) => text)).toEqual(obstacles);
});

describe("environment overrides", () => {
  const overrides = { LD_PRELOAD: "x.so", LC_ALL: "C" };

  test("one that can steer a program is a miss", () => {
    expect(judged(["ls", "-l"], {}, { overrides })).toMatchObject({ verdict: "ask", overrides });
    expect(judged(["ls", "-l"], {}, { overrides: { NO_COLOR: "1" } }).verdict).toBe("allow");
  });

  test("a shell gets no locale in which it would read its text as other characters", () => {
    const kept = (LANG) => judged("ls", {}, { overrides: { LANG } }).overrides.LANG;
    expect(["de_DE.UTF-8", "zh_CN.GBK", "zh_TW"].map(kept)).toEqual(["de_DE.UTF-8", undefined, undefined]);
  });

  test("a shell that runs a script gets no startup file", () => {
    expect(judged(["bash", "x.sh"], {}, { overrides: { BASH_ENV: "y.sh" } }).overrides).toEqual({});
  });

  test.each([["ls -l"], [["bash", "-c", "ls"]]])("a shell keeps only those for display: %j", (command) => {
    const judgement = judged(command, {}, { overrides });
    expect([judgement.verdict, judgement.overrides]).toEqual(["allow", { LC_ALL: "C" }]);
  });
});

describe("allow-always", () => {
  const memory = (command, knobs) => rememberable(judged(command, knobs));

  test.each([
    ["zsh -c whoami", "whoami", ["zsh -c curl", "zsh -c 'whoami x'", "zsh x.sh"]],
    ["zsh -c 'rm a'", "rm a", ["zsh -c 'rm b'", "zsh -c curl", "zsh x.sh"]],
    ["timeout 5 nice rm a", "rm a", ["timeout 5 curl"]],
    ["busybox sh -c 'rm a'", "rm a", ["busybox rm a"]],
    ["python3 other.py", "python3 other.py", ["python3 third.py", "python3 other.py x", "cd sub && python3 other.py"]],
    ["rm 'a b'", 'rm "a b"', ["rm a b", "rm"]],
    ["rm '.*'", "rm \\.\\*", ["rm anything", "rm .*"]],
    ["cd sub && rm a", "cd sub/. && rm a", ["rm a", "cd sub; rm a"]],
    ["ls && rm a | curl b", "curl b; rm a", ["rm b"]],
  ])("on %j trusts %j, and no more", (command, same, others) => {
    const entries = [...allowlist, ...memory(command).entries];
    const verdict = (each) => judged(each, {}, {}, entries).verdict;
    expect([command, same].map(verdict)).toEqual(["allow", "allow"]);
    expect(others.map(verdict)).toEqual(others.map(() => "ask"));
  });

  test("says what it will remember", () => {
    expect(memory("nice rm -r 'old files'").description).toBe(
      `${machine.at("bin/rm")} -r 'old files' in ${machine.at("work")}, with no other arguments or folder`,
    );
  });

  test("a path with glob characters is remembered as that path alone", () => {
    for (const folder of ["a*(1)", "ab(1)"]) machine.program(`work/${folder}/go`);
    const { entries } = memory("'./a*(1)/go'");
    expect(["'./a*(1)/go'", "'./ab(1)/go'"].map((each) => judged(each, {}, {}, entries).verdict)).toEqual([
      "allow",
      "ask",
    ]);
  });

  test.each([
    "rm a > log",
    "rm *.log",
    "rm $FILE",
    "rm a; rm $(ls)",
    "A=1 rm a",
    "env A=1 rm a",
    "env",
    "./env rm a",
    "bash x.sh",
    "bash -lc 'rm a'",
    "sudo rm a",
    "ls | xargs rm",
    "busybox rm a",
    "python3 -c 'print(1)'",
    "missing",
    `rm ${"a".repeat(2000)}`,
  ])("is not offered for %.40s", (command) => {
    expect(judged(command).verdict).toBe("ask");
    expect(memory(command)).toBeUndefined();
  });

  test("on python3 safe.py, with an empty allowlist, trusts no other use of python3", () => {
    const { entries } = rememberable(judged("python3 safe.py", {}, {}, []));
    const verdict = (each) => judged(each, { strictInlineEval: false }, {}, entries).verdict;
    const others = ["python3", "python3 -c 1", "python3 other.py", "python3 -i safe.py", "python3 safe.py x"];
    expect(["python3 safe.py", ...others].map(verdict)).toEqual(["allow", ...others.map(() => "ask")]);
  });

  test("is not offered to a caller that goes by the name of every agent", () => {
    expect(rememberable(judge({ command: "rm a", cwd: "/", env }, { ...policyOf(), agentId: "*" }))).toBeUndefined();
  });

  test("is not offered when every command asks anyway", () => {
    expect(memory("rm a", { ask: "always" })).toBeUndefined();
  });
});

// No clock here: any of these that went wrong would outlast the test's own limit, or overflow the stack.
describe("large and awkward input gets a verdict", () => {
  const fill = (unit, before = "", after = "") =>
    before + unit.repeat(Math.floor((65_536 - before.length - after.length) / unit.length)) + after;
  const nest = (open, close) => `ls ${open.repeat(10_000)}x${close.repeat(10_000)}`;

  test.each([
    ["one long word", fill("a", "ls "), "allow"],
    ["many words", fill(" a", "ls"), "allow"],
    ["many segments", fill("ls;"), "allow"],
    ["a long pipeline", fill("|wc", "ls"), "allow"],
    ["a miss at the very end", fill("ls;", "", "rm -rf data"), "ask"],
    ["open brackets", fill("[", "ls "), "allow"],
    ["open braces", fill("{", "ls "), "allow"],
    ["dollars", fill("$a", "ls "), "allow"],
    ["tildes", fill("~", "ls "), "allow"],
    ["quotes", fill(`'a'"b"`, "ls "), "allow"],
    ["a long conversion", fill("1", "printf %"), "allow"],
    ["subscripts", fill("a[", "printf "), "allow"],
    ["assignments", fill("a=[", "ls "), "allow"],
    ["many names", Array.from({ length: 10_000 }, (_, index) => `p${index}`).join(";"), "ask"],
    ["percent signs", fill("%", "printf "), "allow"],
    ["nested substitutions", nest("$(", ")"), "ask"],
    ["nested quoted substitutions", nest('"$(', ')"'), "ask"],
    ["nested expansions", nest("${a:-", "}"), "ask"],
    ["nested arithmetic", fill("-", "ls $((", "1))"), "ask"],
    ["nested subshells", fill("("), "ask"],
    ["nested wrappers", fill("env ", "", "ls"), "ask"],
    ["nested builtins", fill("command ", "", "ls"), "ask"],
    ["one byte too many", `${fill("a", "ls ")}a`, "deny"],
  ])("%s", (_name, command, verdict) => {
    expect(judged(command).verdict).toBe(verdict);
  });

  test("an argPattern that backtracks is a miss, however many segments try it", () => {
    const command = Array.from({ length: 1000 }, (_, index) => `rm ${"a".repeat(50)}${index}`).join(";");
    const { verdict, reasons } = judged(command, {}, {}, [{ pattern: "rm", argPattern: "^(a+)+$" }]);
    expect(verdict).toBe("ask");
    expect(reasons[0]).toContain("the argPattern of the entry rm took too long");
  });
});
