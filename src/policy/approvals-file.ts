import { readFileSync } from "node:fs";
import { join } from "node:path";
import { stateFolder } from "../config/file.ts";
import { readJson } from "./json-text.ts";
import { DEFAULT_AGENT, EVERY_AGENT, type Knobs } from "./knobs.ts";
import { filled, KNOB_SHAPES, listOf, must, objectOf, recordOf, type Shape } from "./shape.ts";

export interface Entry {
  pattern: string;
  argPattern?: string | null;
  id?: string;
  source?: string;
  commandText?: string;
  lastUsedAt?: number;
  lastUsedCommand?: string;
  lastResolvedPath?: string;
}

export interface AgentApprovals extends Knobs {
  allowlist?: Entry[];
}

/** The host's layer of the policy. Fields that are not named here ride along. */
export interface Approvals {
  version: 1;
  defaults?: Knobs;
  agents?: Record<string, AgentApprovals>;
}

export class ApprovalsFileError extends Error {
  override readonly name = "ApprovalsFileError";

  constructor(file: string, faults: string[]) {
    super([`${file} is not a usable approvals file:`, ...faults].join("\n  "));
  }
}

const argPattern: Shape = (value, path) => {
  if (value === null) return [];
  if (typeof value !== "string") return [{ path, message: "must be a regular expression, as text" }];
  try {
    new RegExp(value);
    return [];
  } catch (error) {
    return [{ path, message: `is not a regular expression (${(error as Error).message.split(": ").at(-1)})` }];
  }
};

const fullEntry = objectOf({ pattern: filled, argPattern }, { open: true, required: ["pattern"] });
const entry: Shape = (value, path) => (typeof value === "string" ? filled : fullEntry)(value, path);

const approvalsShape = objectOf(
  {
    version: must("the number 1", (value) => value === 1),
    defaults: objectOf(KNOB_SHAPES, { open: true }),
    agents: recordOf(objectOf({ ...KNOB_SHAPES, allowlist: listOf(entry) }, { open: true })),
  },
  { open: true, required: ["version"] },
);

/** Older files call the main agent `default`, and give an entry as its pattern alone. */
function modernize(stored: Approvals): Approvals {
  if (!stored.agents) return stored;
  const { default: legacy, ...agents } = stored.agents;
  if (legacy) {
    const main = agents[DEFAULT_AGENT];
    const allowlist = [...(main?.allowlist ?? []), ...(legacy.allowlist ?? [])];
    agents[DEFAULT_AGENT] = { ...legacy, ...main, allowlist };
  }
  for (const agent of Object.values(agents)) {
    agent.allowlist &&= agent.allowlist.map((each) => (typeof each === "string" ? { pattern: each } : each));
  }
  return { ...stored, agents };
}

/** `file` names the text in errors. */
export function parseApprovals(text: string, file: string): Approvals {
  return modernize(readJson(text, approvalsShape, (faults) => new ApprovalsFileError(file, faults)) as Approvals);
}

export function approvalsPath(stateDir: string = stateFolder()): string {
  return join(stateDir, "exec-approvals.json");
}

/** A file that does not exist sets nothing. One that cannot be read is an error, since it may hold a limit. */
export function readApprovalsText(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") return '{\n  "version": 1\n}\n';
    throw new ApprovalsFileError(path, [`it cannot be read (${code})`]);
  }
}

export function readApprovals(stateDir?: string): Approvals {
  const path = approvalsPath(stateDir);
  return parseApprovals(readApprovalsText(path), path);
}

/** Leaves out the fields that running a command writes. */
export function withoutUsage(approvals: Approvals): Approvals {
  const rules = structuredClone(approvals);
  for (const agent of Object.values(rules.agents ?? {})) {
    agent.allowlist &&= agent.allowlist.map(({ lastUsedAt, lastUsedCommand, lastResolvedPath, ...rule }) => rule);
  }
  return rules;
}

/** The name under which the file holds an agent. */
export function agentKey(agentId: string): string {
  return agentId === "default" ? DEFAULT_AGENT : agentId;
}

/** The parts of the file that apply to an agent, its own first. */
export function scopesOf({ agents = {} }: Approvals, agentId: string): [key: string, scope: AgentApprovals][] {
  return [...new Set([agentKey(agentId), EVERY_AGENT])].flatMap((key) =>
    Object.entries(agents).filter(([each]) => each === key),
  );
}
