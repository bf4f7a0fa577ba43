import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { launchOf } from "../../src/host/run.ts";
import { findExecutable } from "../../src/policy/executable.ts";
import { judge } from "../../src/policy/verdict.ts";
import { makeMachine, policyOf } from "./machine.ts";

const machine = makeMachine();
afterAll(machine.remove);

const log = machine.at("started");
const records = (name) => `printf '%s\\0' "${name}" >> '${log}'`;
const WRAPPERS = ["env", "nice", "nohup", "timeout", "stdbuf", "flock", "sh", "bash"];
for (const name of WRAPPERS) {
  const real = findExecutable(name, "/", "/usr/bin:/bin");
  if (real) machine.program(`trusted/${name}`, `${records(name)}; exec ${real.path} "$@"`);
}
for (const name of ["ok", "echo", "printf", "test", "bad", "a", "5"]) machine.program(`bin/${name}`, records(name));
machine.program("bin/fails", `${records("fails")}; exit 1`);
machine.program("bin/picky", records("picky $*"));
machine.program("work/tool", records("tool"));
for (const path of ["work/ok", "work/bad", "work/env", "work/sub/tool", "work/0/ok"])
  machine.program(path, records(path));

const PERMITTED = [...WRAPPERS, "ok", "echo", "printf", "test", "fails", "tool", "picky a"];
const policy = policyOf({ safeBins: [], safeBinTrustedDirs: [machine.at("trusted")] }, [
  ..."ok echo printf test fails cd".split(" "),
  machine.at("work/tool"),
  { pattern: "picky", argPattern: "^a$" },
]);
const cwd = machine.at("work");
const env = {
  PATH: `${machine.at("bin")}:${machine.at("trusted")}`,
  HOME: cwd,
  X: "bad",
  SUB: "a[$(bad)]",
  PROMPT: "$(bad)",
};

/** The stand-ins that start when bash runs the text, as exec would have it run. */
function started(command) {
  machine.write("started", "");
  const { file, args } = launchOf({ job: { command }, cwd, segments: [], overrides: {} });
  spawnSync(file, args, { cwd, env, input: "bad\n", timeout: 10_000 });
  return readFileSync(log, "utf8").split("\0").slice(0, -1);
}

const oneOf = (text) => fc.constantFrom(...text.trim().split(/ {2,}|\n */));
const often = (weight, arbitrary) => ({ weight, arbitrary });
const singleQuoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

const name = fc.oneof(
  often(8, oneOf("ok  ok  echo  fails  printf  test  ./tool  picky a  cd sub  'o'k  \\ok")),
  often(1, oneOf("bad  ./ok  $X  b?d  {ok,bad}  picky  eval  exec  command  PATH=.  X=1  ~/ok  !  .  sh")),
);
const scrap = fc.oneof(
  oneOf(
    `bad  bad  a  ok  5  '  "  \\  \\  $  #  ;  &  |  (  )  {  }  [  ]  ,  \`  <  >  *  =  ~  -  !  $'  \${  $(  \\'  \\"  X  @P`,
  ),
  fc.constantFrom(" ", " ", "\n", "\\\n", "\t", "\r", "\u00a0"),
);
const scraps = fc.array(scrap, { minLength: 1, maxLength: 6 }).map((each) => each.join(""));
const argument = fc.oneof(
  often(3, oneOf(`a  bad  $X  "$X"  \${X}  *  {a,b}  '; bad'  "\\$(bad)"  -c  $SUB`)),
  often(
    1,
    oneOf(
      `$(bad)  "$(bad)"  <(bad)  \${PROMPT@P}  \${!SUB}  $((SUB))  \${X:SUB}  -v "$SUB"  -v PATH .  %n PATH  {$,}{PROMPT@P}`,
    ),
  ),
  often(4, scraps),
  often(
    2,
    fc.tuple(oneOf(`'  "`), scraps).map(([mark, inside]) => mark + inside + mark),
  ),
);
const wrapper = fc.oneof(
  often(
    4,
    oneOf("env  env -u A  env --  nice  nice -n 5  nohup  timeout 5  timeout -s 9 5  stdbuf -oL  flock -s lock"),
  ),
  often(
    1,
    oneOf(
      "./env  env PATH=.  env -C sub  env -S  env -u  nice -n  timeout  timeout -k 5  flock  flock -s lock -c  stdbuf -o",
    ),
  ),
);
const { script } = fc.letrec((tie) => ({
  simple: fc.tuple(name, fc.array(argument, { maxLength: 2 })).map((words) => words.flat().join(" ")),
  command: fc.oneof(
    { maxDepth: 3 },
    often(6, tie("simple")),
    often(
      2,
      fc.tuple(wrapper, tie("command")).map((words) => words.join(" ")),
    ),
    often(
      1,
      fc
        .tuple(oneOf("sh -c  bash --norc -c  bash --norc -ec"), tie("script").map(singleQuoted))
        .map((words) => words.join(" ")),
    ),
  ),
  script: fc
    .tuple(
      tie("command"),
      fc.array(fc.tuple(fc.constantFrom(" && ", "||", ";", "\n", " | "), tie("command")), { maxLength: 2 }),
    )
    .map((parts) => parts.flat(2).join("")),
}));

test("the stand-ins do record a program that slips in", () => {
  expect(started("ok ${PROMPT@P}; nice ./ok; picky b")).toEqual(["bad", "ok", "nice", "work/ok", "picky b"]);
});

test("no program outside the allowlist starts when bash runs text that the policy allows", () => {
  const seen = new Set();
  fc.assert(
    fc.property(script, (command) => {
      fc.pre(judge({ command, cwd, env }, policy).verdict === "allow");
      const programs = started(command);
      for (const program of programs) seen.add(program);
      expect(programs.filter((program) => !PERMITTED.includes(program))).toEqual([]);
    }),
    { seed: Number(process.env.FUZZ_SEED ?? 4), numRuns: Number(process.env.FUZZ_RUNS ?? 600) },
  );
  expect([...seen]).toEqual(expect.arrayContaining(["ok", "tool", "picky a", "env", "nice", "sh", "bash"]));
}, 600_000);
