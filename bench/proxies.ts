import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { judge, median, report, spread } from "./figures.ts";
import { BIN, NOWHERE, serve } from "./server.ts";
import { allowEveryCard, makeWorkstation, type Workstation } from "./workstation.ts";

const RUNS = 500;
const WARM_UPS = 20;
const TARGET_MS = 5;
const PEER = [process.execPath, join(import.meta.dirname, "proxy-peer.ts")];
const ALLOWED = { outcome: { outcome: "selected", optionId: "yes" } };
const OPTIONS = [
  { optionId: "yes", kind: "allow_once", name: "Allow" },
  { optionId: "no", kind: "reject_once", name: "Reject" },
];

interface Connection extends Disposable {
  /** The milliseconds until the reply, which must not be a denial. */
  time(request: object): Promise<number>;
}

/** With no proxy, the client allows each permission request at once, as an editor set to do so would. */
function connect({ env, project }: Workstation, proxy?: string[]): Connection {
  const [file = "", ...args] = proxy ? [process.execPath, BIN, ...proxy, "--", ...PEER] : PEER;
  const child = spawn(file, args, { env, cwd: project, stdio: ["pipe", "pipe", "ignore"] });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const send = (message: object): boolean => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  let count = 0;
  return {
    async time(request: object): Promise<number> {
      const startedAt = performance.now();
      send({ id: count++, ...request });
      for (;;) {
        const { value } = await lines.next();
        const { id, method, result } = JSON.parse(value);
        if (method && id !== undefined && !proxy) send({ id, result: ALLOWED });
        if (method) continue;
        if (!result || result.isError || (result.outcome && result.outcome.optionId !== "yes"))
          throw new Error(`It was not allowed: ${value}`);
        return performance.now() - startedAt;
      }
    },
    [Symbol.dispose]: () => void child.stdin.end(),
  };
}

/** What the proxy adds to each call. The two take turns, so that load on the machine falls on each alike. */
async function addedMs(desk: Workstation, proxy: string[], request: object, runs = RUNS): Promise<number[]> {
  using direct = connect(desk);
  using proxied = connect(desk, proxy);
  const added: number[] = [];
  for (let run = 0; run < WARM_UPS + runs; run++)
    added.push((await proxied.time(request)) - (await direct.time(request)));
  return added.slice(WARM_UPS);
}

const toolCall = (name: string): object => ({ method: "tools/call", params: { name, arguments: { query: "open" } } });

function permission({ project }: Workstation, command: string): object {
  const toolCall = { toolCallId: "1", kind: "execute", rawInput: { command, cwd: project } };
  return { method: "_ask", params: { sessionId: "bench", toolCall, options: OPTIONS } };
}

export async function benchProxies(): Promise<void> {
  await using server = await serve(NOWHERE);
  using desk = makeWorkstation(server);
  const mcp = ["mcp", "--name", "issues"];
  writeFileSync(join(desk.state, "config.json5"), "{ tools: { exec: { mode: 'ask', preset: 'coding' } } }");

  for (const entries of [10, 1000]) {
    const others = Array.from({ length: entries - 1 }, (_, n) => ({ pattern: `tool-${n} build *` }));
    const allowlist = [...others, { kind: "tool", pattern: "mcp__issues__search" }];
    const approvals = JSON.stringify({ version: 1, agents: { "*": { allowlist } } }, null, 2);
    writeFileSync(join(desk.state, "exec-approvals.json"), approvals);
    const kinds: [string, string[], object][] = [
      ["MCP", mcp, toolCall("search")],
      ["ACP", ["acp"], permission(desk, "git status --short && grep -rn TODO . | head -n 20")],
    ];
    for (const [name, proxy, request] of kinds) {
      const added = await addedMs(desk, proxy, request);
      judge(`${name}, ${entries} entries: adds under ${TARGET_MS} ms`, spread(added), median(added) < TARGET_MS);
    }
  }

  // The server checks a grant, and writes each use to the audit log on disk.
  using _operator = await allowEveryCard(server);
  report("MCP, covered by a grant: adds", spread(await addedMs(desk, mcp, toolCall("comment"), 100)));
  report("ACP, covered by a grant: adds", spread(await addedMs(desk, ["acp"], permission(desk, "node --test"), 100)));
}
