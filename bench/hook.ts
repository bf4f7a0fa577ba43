import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { judge, median, report } from "./figures.ts";
import { BIN } from "./server.ts";

const RUNS = 41;
const WARM_UPS = 3;

const CONFIG = "// Policy for the benchmark\n{ tools: { exec: { mode: 'ask', strictInlineEval: true } } }\n";
const ALLOWLIST = [
  ...Array.from({ length: 47 }, (_, index) => ({ pattern: `/opt/tools/bin/tool-${index}` })),
  { pattern: "~/projects/**/bin/*" },
  { pattern: "ls" },
  { pattern: "cat", argPattern: "^[\\w.]+$" },
];
const PROMPT = {
  session_id: "bench",
  hook_event_name: "PermissionRequest",
  tool_name: "Bash",
  tool_input: { command: "ls -la && cat notes.txt | head -n 5" },
};

/** Times whole processes of the built CLI. The three kinds take turns, so that load on the machine falls on each alike. */
export function benchHook(): void {
  const state = mkdtempSync(join(tmpdir(), "countersign-bench-"));
  const env = { PATH: "/usr/bin:/bin", HOME: state, COUNTERSIGN_STATE_DIR: state };
  const input = JSON.stringify({ ...PROMPT, cwd: state });
  const unstamped = JSON.stringify({ version: 1, agents: { "*": { allowlist: ALLOWLIST } } }, null, 2);

  const time = (args: string[], expected: string): number => {
    const start = performance.now();
    const { stdout, stderr } = spawnSync(process.execPath, args, { env, input, encoding: "utf8" });
    const ms = performance.now() - start;
    if (!stdout.includes(expected)) throw new Error(`The hook did not allow the command: ${stdout}${stderr}`);
    return ms;
  };
  const timeHook = (): number => time([BIN, "hook", "claude-code"], '"behavior":"allow"');

  try {
    writeFileSync(join(state, "config.json5"), CONFIG);
    const rounds = Array.from({ length: WARM_UPS + RUNS }, () => {
      writeFileSync(join(state, "exec-approvals.json"), unstamped);
      return { stamping: timeHook(), hook: timeHook(), node: time(["-e", "0"], "") };
    }).slice(WARM_UPS);
    const of = (kind: keyof (typeof rounds)[number]): number => median(rounds.map((round) => round[kind]));
    const [nodeMs, hookMs, stampingMs] = [of("node"), of("hook"), of("stamping")];
    console.log("An agent's hook");
    report("node -e 0", `${nodeMs.toFixed(1)} ms`);
    report("an allowlisted call", `${hookMs.toFixed(1)} ms`);
    // That happens at most once a minute for each entry.
    report("the same, when it records the entries' use", `${stampingMs.toFixed(1)} ms`);
    judge("at most twice node -e 0", `${(hookMs / nodeMs).toFixed(2)} times`, hookMs <= 2 * nodeMs);
  } finally {
    rmSync(state, { recursive: true, force: true });
  }
}
