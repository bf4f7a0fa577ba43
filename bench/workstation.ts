import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { createClient } from "../src/client/client.ts";
import type { ApprovalRecord } from "../src/model/api.ts";
import { AGENT_TOKEN, BIN, type Served, TOKEN } from "./server.ts";

/** A developer's machine: a home folder with an empty repository and a state folder in it. */
export interface Workstation extends Disposable {
  project: string;
  state: string;
  env: NodeJS.ProcessEnv;
  /** Runs Node in the project, and gives its output. */
  node(args: string[], input?: string): Promise<string>;
  /** Asks the built hook about a command, as Claude Code would. Nothing runs the command. */
  hook(command: string, session?: string, cwd?: string): Promise<{ behavior: string; message?: string }>;
}

export function makeWorkstation({ url }: Served): Workstation {
  // Not in the temporary folder, where the preset passes changes that it would not pass in a real home.
  const cache = join(homedir(), ".cache");
  mkdirSync(cache, { recursive: true });
  const home = realpathSync(mkdtempSync(join(cache, "countersign-bench-")));
  const [project, state] = [join(home, "project"), join(home, ".countersign")];
  const PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;
  const env = { PATH, HOME: home, COUNTERSIGN_URL: url, COUNTERSIGN_TOKEN: AGENT_TOKEN };
  mkdirSync(state);
  execFileSync("git", ["init", "--quiet", project], { env });

  const node: Workstation["node"] = async (args, input) => {
    const running = promisify(execFile)(process.execPath, args, { env, cwd: project });
    running.child.stdin?.end(input);
    return (await running).stdout;
  };
  return {
    project,
    state,
    env,
    node,
    async hook(command, session = "bench", cwd = project) {
      const event = { hook_event_name: "PermissionRequest", session_id: session, cwd, tool_name: "Bash" };
      const output = await node([BIN, "hook", "claude-code"], JSON.stringify({ ...event, tool_input: { command } }));
      return JSON.parse(output).hookSpecificOutput.decision;
    },
    [Symbol.dispose]: () => rmSync(home, { recursive: true }),
  };
}

/** An operator who allows every request that waits for a person, with the widest grant on offer. */
export async function allowEveryCard({ url }: Served): Promise<Disposable & { cards: ApprovalRecord[] }> {
  const client = createClient({ url, token: TOKEN });
  const stop = new AbortController();
  const events = await client.events({ signal: stop.signal });
  const cards: ApprovalRecord[] = [];
  async function answer(): Promise<void> {
    for await (const { type, approval } of events) {
      if (!type.endsWith(".requested") || approval.status !== "pending" || approval.coveredBy?.length) continue;
      cards.push(approval);
      await client.decide(approval.id, "allow-once", undefined, { grant: approval.grants?.at(-1)?.id });
    }
    throw new Error("The server closed the event stream");
  }
  answer().catch((error: unknown) => {
    if (!stop.signal.aborted) throw error;
  });
  return { cards, [Symbol.dispose]: () => stop.abort() };
}
