import { existsSync } from "node:fs";
import { dirname } from "node:path";
import type { Dialect } from "../../agents/dialects/dialect.ts";
import { DIALECTS } from "../../agents/dialects/index.ts";
import { useRecordedServer } from "../../agents/hooks/choose-server.ts";
import { type Installation, installHook, survey } from "../../agents/hooks/install.ts";
import type { HookOptions } from "../../agents/hooks/options.ts";
import { setPreset } from "../../agents/policy-files/config-edit.ts";
import { readLayers } from "../../agents/policy-files/read.ts";
import { reportPolicyChange } from "../../agents/report-policy-change.ts";
import { effectivePolicy, type Policy } from "../../policy/effective.ts";
import { findExecutable } from "../../policy/shell/executable.ts";
import { Cancelled, type Dialogue } from "./dialogue.ts";
import { describeReach, warningOf } from "./reach.ts";

export interface ConnectOptions extends HookOptions {
  settings?: string;
  /** False is `--no-preset`. */
  preset?: "coding" | false;
}

export interface Connection extends Installation {
  lines: string[];
  warnings: string[];
}

/** Someone who has chosen to deny, or to be asked every time, is not offered less. */
function wouldGainByPreset({ settings: { security, ask, preset } }: Policy): boolean {
  if (security.value === "deny" || ask.value === "always") return false;
  return security.value === "full" || (preset.value !== "coding" && ask.value !== "off");
}

/** Tells the server that the hook asks, which need not be this terminal's. */
async function reportPreset(agentId: string, recorded: HookOptions): Promise<void> {
  const env = { ...process.env };
  if (!useRecordedServer(recorded, env)) await reportPolicyChange(`Applied the preset coding to agent ${agentId}`, env);
}

/** Installs the hook, applies or offers the preset, and says what the two now do. */
export async function connect(dialect: Dialect, options: ConnectOptions, dialogue?: Dialogue): Promise<Connection> {
  const found = await survey(dialect, options.settings);
  const installed = installHook(found, options);
  const { path, changed, wasInstalled, stateDir, options: recorded } = installed;
  const { agent: agentId = dialect.name, config } = recorded;
  const done = !changed ? "The hook is already in" : wasInstalled ? "Updated the hook in" : "Installed the hook in";
  const lines = [`${done} ${path}`];
  const warnings: string[] = [];

  const policy = (): Policy => effectivePolicy(readLayers(config, stateDir), agentId);
  const question =
    `Use the coding preset for ${dialect.title}? Reads, and edits in the project, then pass unasked. ` +
    "It guards against accidents, and does not contain an agent that means harm.";
  try {
    const isOffered = options.preset === undefined && dialogue?.canAsk && wouldGainByPreset(policy());
    if (options.preset || (isOffered && (await dialogue.confirm(question)))) {
      setPreset("coding", agentId, config, stateDir);
      await reportPreset(agentId, recorded);
      lines.push(`Applied the coding preset to agent ${agentId}.`);
    }
    lines.push(...describeReach(found, policy(), recorded));
    warnings.push(warningOf(dialect, policy()) ?? "");
  } catch (error) {
    if (error instanceof Cancelled) throw error;
    const { message } = error as Error;
    if (options.preset) throw new Error(`${lines[0]}, but the preset was not applied: ${message}`);
    warnings.push(`the hook can allow nothing until its policy can be read: ${message}`);
  }

  if (process.env.COUNTERSIGN_URL && !recorded.server) {
    warnings.push("COUNTERSIGN_URL may not reach the hook. Record the server with --server and --token-file");
  }
  if (found.agent.afterInstall && changed) lines.push(found.agent.afterInstall);
  return { ...installed, lines, warnings: warnings.filter(Boolean) };
}

/** By its program on PATH or its settings folder. The program is not started. */
async function isOnMachine(dialect: Dialect): Promise<boolean> {
  const { program, path } = await dialect.openSettings();
  return findExecutable(program, undefined, process.env.PATH ?? "") !== undefined || existsSync(dirname(path()));
}

async function offer(dialect: Dialect, dialogue: Dialogue, config: string | undefined): Promise<void> {
  const { name, title, events } = dialect;
  const { ours, wrapped, file } = await survey(dialect);
  const isCurrent = events.every((each) => ours.some(({ event, options }) => event === each.name && options.fallback));
  if (isCurrent || wrapped.length > 0) return dialogue.tell("info", `${title} is already connected.`);

  const state = ours.length > 0 ? `${title} has a hook of an older form.` : `${title} is on this machine.`;
  const question = `${state} ${ours.length > 0 ? "Update it" : "Connect it"}? That changes ${file.path}`;
  if (!dialogue.canAsk || !(await dialogue.confirm(question))) {
    return dialogue.tell("info", `${state} To connect it: countersign hook install ${name}`);
  }
  const { lines, warnings } = await connect(dialect, { config }, dialogue);
  dialogue.tell("success", ...lines);
  for (const warning of warnings) dialogue.tell("warn", warning);
}

/** For `init`. With no terminal to ask in, it changes nothing. One agent's unusable settings stop no other. */
export async function offerAgents(dialogue: Dialogue, config: string | undefined): Promise<void> {
  for (const dialect of DIALECTS) {
    if (!(await isOnMachine(dialect))) continue;
    try {
      await offer(dialect, dialogue, config);
    } catch (error) {
      if (error instanceof Cancelled) throw error;
      dialogue.tell("warn", `${dialect.title} was not connected. ${(error as Error).message}`);
    }
  }
}
