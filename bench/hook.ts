import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { judge, median, report } from "./figures.ts";
import { BIN, NOWHERE, type Served, serve } from "./server.ts";
import { allowEveryCard, makeWorkstation, type Workstation } from "./workstation.ts";

const RUNS = 41;
const WARM_UPS = 3;

const CONFIG = "// Policy for the benchmark\n{ tools: { exec: { mode: 'ask', strictInlineEval: true } } }\n";
const ALLOWLISTED = "ls -la && cat notes.txt | head -n 5";
const PASSED = "git status --short && grep -rn TODO . 2>/dev/null | head -n 20 > todo.txt";
/** Node is large and belongs to its user, so the plan holds its hash. */
const COVERED = "node --test 2>&1 | tail -n 20";

/** Entries that match none of the commands: paths, globs, and programs with their arguments. */
function others(count: number): { pattern: string }[] {
  const forms = [
    (n: number) => `/opt/tools/bin/tool-${n}`,
    (n: number) => `~/projects/${n}/**/bin/*`,
    (n: number) => `tool-${n} build *`,
  ];
  return Array.from({ length: count }, (_, n) => ({ pattern: forms[n % forms.length]?.(n) ?? "" }));
}

interface Desk extends Workstation {
  /** Writes the approvals file again, with no record of the entries' use. */
  forgetUse(): void;
}

/** The entries that match come last. Under the preset, a tenth of the entries are on the deny and ask lists. */
async function deskWith(server: Served, entries: number, preset?: string): Promise<Desk> {
  const desk = makeWorkstation(server);
  const path = join(desk.state, "exec-approvals.json");
  writeFileSync(join(desk.state, "config.json5"), CONFIG);
  writeFileSync(path, '{ "version": 1 }');
  if (preset) await desk.node([BIN, "exec-policy", "preset", preset]);

  const listed = (verb: string): object[] =>
    Array.from({ length: Math.floor(entries / 20) }, (_, n) => ({ pattern: `git ${verb}-${n} *` }));
  const [denylist, asklist] = preset ? [listed("wipe"), listed("ship")] : [[], []];
  const matching = preset ? [] : [{ pattern: "ls" }, { pattern: "cat", argPattern: "^[\\w.]+$" }];
  const allowlist = [...others(entries - denylist.length - asklist.length - matching.length), ...matching];
  const file = { ...JSON.parse(readFileSync(path, "utf8")), agents: { "*": { allowlist, denylist, asklist } } };
  const forgetUse = (): void => writeFileSync(path, JSON.stringify(file, null, 2));
  forgetUse();
  return { ...desk, forgetUse };
}

async function expectAllow(desk: Desk, command: string): Promise<void> {
  const { behavior, message } = await desk.hook(command);
  if (behavior !== "allow") throw new Error(`The hook did not allow ${command}: ${message}`);
}

/** The hook's runs before and after a call that it leaves to the agent. Neither prints anything. */
async function expectSilence(desk: Desk, name: "PreToolUse" | "PostToolUse", command: string): Promise<void> {
  const call = { session_id: "bench", cwd: desk.project, tool_use_id: "1", tool_name: "Bash", tool_input: { command } };
  const args = [BIN, "hook", "claude-code", "--fallback", "terminal"];
  const output = await desk.node(args, JSON.stringify({ ...call, hook_event_name: name }));
  if (output) throw new Error(`The hook answered ${name} for ${command}: ${output}`);
}

/** The median of each kind. They take turns, so that load on the machine falls on each alike. */
async function timeByTurns<Kind extends string>(
  kinds: Record<Kind, () => Promise<unknown>>,
): Promise<Record<Kind, number>> {
  const timed = Object.entries<() => Promise<unknown>>(kinds).map(([kind, call]) => ({
    kind,
    call,
    times: [] as number[],
  }));
  for (let round = 0; round < WARM_UPS + RUNS; round += 1) {
    for (const { call, times } of timed) {
      const start = performance.now();
      await call();
      times.push(performance.now() - start);
    }
  }
  return Object.fromEntries(timed.map(({ kind, times }) => [kind, median(times.slice(WARM_UPS))])) as Record<
    Kind,
    number
  >;
}

/** Times whole processes of the built CLI. */
export async function benchHook(): Promise<void> {
  await using server = await serve(NOWHERE);
  using listed = await deskWith(server, 50);
  using listedLarge = await deskWith(server, 5000);
  using coding = await deskWith(server, 50, "coding");
  using codingLarge = await deskWith(server, 5000, "coding");
  {
    // Once the operator has gone, a call that would need a card is denied, and that fails the run.
    using operator = await allowEveryCard(server);
    await expectAllow(coding, COVERED);
    if (!operator.cards[0]?.grants?.length) throw new Error(`No grant was offered for ${COVERED}`);
  }

  const ms = await timeByTurns({
    node: () => listed.node(["-e", "0"]),
    stamping: () => {
      listed.forgetUse();
      return expectAllow(listed, ALLOWLISTED);
    },
    allowlisted: () => expectAllow(listed, ALLOWLISTED),
    allowlistedLarge: () => expectAllow(listedLarge, ALLOWLISTED),
    passed: () => expectAllow(coding, PASSED),
    passedLarge: () => expectAllow(codingLarge, PASSED),
    before: () => expectSilence(coding, "PreToolUse", PASSED),
    after: () => expectSilence(coding, "PostToolUse", PASSED),
    beforeMiss: () => expectSilence(coding, "PreToolUse", COVERED),
    afterMiss: () => expectSilence(coding, "PostToolUse", COVERED),
    covered: () => expectAllow(coding, COVERED),
  });
  const within = (label: string, time: number, limit: number, baseName: string, base: number): void => {
    report(label, `${time.toFixed(1)} ms`);
    judge(`at most ${limit} times ${baseName}`, `${(time / base).toFixed(2)} times`, time <= limit * base);
  };
  console.log("An agent's hook, with 50 entries");
  report("node -e 0", `${ms.node.toFixed(1)} ms`);
  within("an allowlisted call", ms.allowlisted, 2, "node -e 0", ms.node);
  // That happens at most once a minute for each entry.
  report("the same, when it records the entries' use", `${ms.stamping.toFixed(1)} ms`);
  within("a call that the preset passes", ms.passed, 2, "node -e 0", ms.node);
  within("before a call that the preset passes", ms.before, 2, "node -e 0", ms.node);
  within("before a miss that is left to the agent", ms.beforeMiss, 2, "node -e 0", ms.node);
  within("after a call that had no card", Math.max(ms.after, ms.afterMiss), 2, "node -e 0", ms.node);
  within("a call that a grant covers", ms.covered, 4, "node -e 0", ms.node);
  console.log("With 5,000 entries");
  within("an allowlisted call", ms.allowlistedLarge, 2, "that with 50", ms.allowlisted);
  within("a call that the preset passes", ms.passedLarge, 2, "that with 50", ms.passed);
}
