import { readJson } from "../base/json-text.ts";
import { filled, isObject, listOf, must, objectOf, recordOf, type Shape } from "../base/shape.ts";
import { KNOB_SHAPES } from "./knob-shapes.ts";
import { DEFAULT_AGENT, EVERY_AGENT, type Knobs, LISTS, type ListName } from "./knobs.ts";

export interface Entry {
  pattern: string;
  /** On the allowlist: the pattern is a command with its arguments, or a tool's name. Without it, it is a program. */
  kind?: "command" | "tool";
  argPattern?: string | null;
  /** On the deny and ask lists: what the agent or the approver is told. */
  reason?: string;
  id?: string;
  source?: string;
  commandText?: string;
  lastUsedAt?: number;
  lastUsedCommand?: string;
  lastResolvedPath?: string;
}

export interface AgentApprovals extends Knobs {
  allowlist?: Entry[];
  asklist?: Entry[];
  denylist?: Entry[];
}

/** The host's layer of the policy. Fields that are not named here are kept unchanged. */
export interface Approvals {
  version: 1;
  defaults?: Knobs;
  agents?: Record<string, AgentApprovals>;
}

/** The file as it is written. Older ones call the main agent `default`, and give an entry as its pattern alone. */
export interface StoredApprovals extends Omit<Approvals, "agents"> {
  agents?: Record<string, Knobs & { [List in ListName]?: (Entry | string)[] }>;
}

/** Every command is matched against the entries, so their number bounds the time and memory of a verdict. */
export const MAX_ENTRIES = 20_000;

export class ApprovalsFileError extends Error {
  override readonly name = "ApprovalsFileError";
  readonly faults: string[];

  constructor(file: string, faults: string[]) {
    super([`${file} is not a usable approvals file:`, ...faults].join("\n  "));
    this.faults = faults;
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

const FREE_FIELDS = new Set<string>([
  "pattern",
  "kind",
  "id",
  "source",
  "commandText",
  "lastUsedAt",
  "lastUsedCommand",
  "lastResolvedPath",
] satisfies (keyof Entry)[]);

function entries(fields: Record<string, Shape>): Shape {
  const full = objectOf({ pattern: filled, ...fields }, { open: true, required: ["pattern"] });
  const list = listOf((value, path) => (typeof value === "string" ? filled : full)(value, path));
  // A hook checks thousands of entries at every call, so it skips the work of naming faults unless there may be one.
  const isSound = (entry: unknown): boolean => {
    if (!isObject(entry) || typeof entry.pattern !== "string" || entry.pattern === "") return false;
    for (const key in entry) {
      if (FREE_FIELDS.has(key)) continue;
      if (!Object.hasOwn(fields, key) || fields[key]?.(entry[key], []).length) return false;
    }
    return true;
  };
  return (value, path) => (Array.isArray(value) && value.every(isSound) ? [] : list(value, path));
}

const restrictions = entries({ reason: must("text", (value) => typeof value === "string") });
const lists = { allowlist: entries({ argPattern }), asklist: restrictions, denylist: restrictions };

const fields = objectOf(
  {
    version: must("the number 1", (value) => value === 1),
    defaults: objectOf(KNOB_SHAPES, { open: true }),
    agents: recordOf(objectOf({ ...KNOB_SHAPES, ...lists }, { open: true })),
  },
  { open: true, required: ["version"] },
);

/** The entries are counted first, so that too many are refused without being checked. */
const approvalsShape: Shape = (value, path) => {
  const agents = isObject(value) && isObject(value.agents) ? Object.values(value.agents) : [];
  const count = agents
    .flatMap((agent) => LISTS.map((list) => (isObject(agent) && Array.isArray(agent[list]) ? agent[list].length : 0)))
    .reduce((sum, length) => sum + length, 0);
  if (count <= MAX_ENTRIES) return fields(value, path);
  const fix = "remove entries from the file, or put one glob in the place of many";
  return [{ path: ["agents"], message: `has ${count} entries in its lists, and the limit is ${MAX_ENTRIES}; ${fix}` }];
};

function modernize(stored: StoredApprovals): Approvals {
  if (!stored.agents) return stored as Approvals;
  const { default: legacy, ...agents } = stored.agents;
  if (legacy) {
    const main = agents[DEFAULT_AGENT];
    const merged = { allowlist: [], ...legacy, ...main };
    for (const list of LISTS) merged[list] &&= [...(main?.[list] ?? []), ...(legacy[list] ?? [])];
    agents[DEFAULT_AGENT] = merged;
  }
  for (const agent of Object.values(agents)) {
    for (const list of LISTS)
      agent[list] &&= agent[list].map((each) => (typeof each === "string" ? { pattern: each } : each));
  }
  return { ...stored, agents } as Approvals;
}

/** `file` names the text in errors. */
export function parseStoredApprovals(text: string, file: string): StoredApprovals {
  return readJson(text, approvalsShape, (faults) => new ApprovalsFileError(file, faults)) as StoredApprovals;
}

export function parseApprovals(text: string, file: string): Approvals {
  return modernize(parseStoredApprovals(text, file));
}

/** Leaves out the fields that running a command writes. */
export function withoutUsage(approvals: Approvals): Approvals {
  const rules = structuredClone(approvals);
  for (const agent of Object.values(rules.agents ?? {})) {
    agent.allowlist &&= agent.allowlist.map(({ lastUsedAt, lastUsedCommand, lastResolvedPath, ...rule }) => rule);
  }
  return rules;
}

/** The key under which the file stores an agent. */
export function agentKey(agentId: string): string {
  return agentId === "default" ? DEFAULT_AGENT : agentId;
}

/** The parts of the file that apply to an agent, its own first. */
export function scopesOf({ agents = {} }: Approvals, agentId: string): [key: string, scope: AgentApprovals][] {
  return [...new Set([agentKey(agentId), EVERY_AGENT])].flatMap((key): [string, AgentApprovals][] =>
    Object.hasOwn(agents, key) && agents[key] ? [[key, agents[key]]] : [],
  );
}
