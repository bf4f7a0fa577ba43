import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Times are medians, in milliseconds. Ratios are to `node -e 0`. */
export interface HookFigures {
  runs: number;
  nodeMs: number;
  hookMs: number;
  ratio: number;
  /** A call that also writes the entries' usage fields, which happens at most once a minute for each. */
  stampingMs: number;
  stampingRatio: number;
}

const BIN = join(import.meta.dirname, "../dist/src/cli/bin.js");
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

const median = (times: number[]): number => times.toSorted((a, b) => a - b)[times.length >> 1] ?? Number.NaN;

/** Times whole processes of the built CLI. The three kinds take turns, so that load on the machine falls on each alike. */
export function measureHook(runs = 41): HookFigures {
  if (!existsSync(BIN)) throw new Error('There is no built CLI. Run "npm run build" first');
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
    const rounds = Array.from({ length: WARM_UPS + runs }, () => {
      writeFileSync(join(state, "exec-approvals.json"), unstamped);
      return { stamping: timeHook(), hook: timeHook(), node: time(["-e", "0"], "") };
    }).slice(WARM_UPS);
    const of = (kind: keyof (typeof rounds)[number]): number => median(rounds.map((round) => round[kind]));
    const [nodeMs, hookMs, stampingMs] = [of("node"), of("hook"), of("stamping")];
    return { runs, nodeMs, hookMs, ratio: hookMs / nodeMs, stampingMs, stampingRatio: stampingMs / nodeMs };
  } finally {
    rmSync(state, { recursive: true, force: true });
  }
}

if (import.meta.main) {
  const { runs, nodeMs, hookMs, ratio, stampingMs, stampingRatio } = measureHook();
  console.log(`Median of ${runs} runs`);
  console.log(`node -e 0                 ${nodeMs.toFixed(1)} ms`);
  console.log(`allowlisted hook call     ${hookMs.toFixed(1)} ms, ${ratio.toFixed(2)} times as long (the limit is 2)`);
  console.log(`the same, stamping usage  ${stampingMs.toFixed(1)} ms, ${stampingRatio.toFixed(2)} times as long`);
  if (ratio > 2) process.exitCode = 1;
}
