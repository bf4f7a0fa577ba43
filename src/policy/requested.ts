import {
  type Fault,
  filled,
  flag,
  isObject,
  keyOf,
  listOf,
  must,
  objectOf,
  recordOf,
  type Shape,
} from "../base/shape.ts";
import { ConfigError, type ConfigFile } from "../model/config-file.ts";
import type { Table } from "./effects/row.ts";
import { KNOB_SHAPES } from "./knob-shapes.ts";
import type { Knobs } from "./knobs.ts";
import { programRows } from "./program-rows.ts";

export interface SafeBinProfile {
  minPositional?: number;
  maxPositional?: number;
  allowedValueFlags?: string[];
  deniedFlags?: string[];
}

export interface Reviewer {
  command: string | string[];
  timeoutMs?: number;
}

export interface ExecConfig extends Knobs {
  commandHighlighting?: boolean;
  safeBins?: string[];
  safeBinTrustedDirs?: string[];
  safeBinProfiles?: Record<string, SafeBinProfile>;
  programs?: Table;
  reviewer?: Reviewer;
}

/** The config's layer of the policy. */
export interface Requested {
  tools?: { exec?: ExecConfig };
  agents?: { list?: { id: string; tools?: { exec?: ExecConfig } }[] };
  skills?: { bins?: string[] };
}

const names = listOf(filled);
const atLeast = (least: number): Shape =>
  must(`a whole number, ${least} or more`, (value) => Number.isSafeInteger(value) && Number(value) >= least);
const folder = must("a folder that starts with / or ~/", (value) => typeof value === "string" && /^~?\//.test(value));
const command: Shape = (value, path) => (Array.isArray(value) && value.length > 0 ? names : filled)(value, path);

const tools = objectOf({
  exec: objectOf({
    ...KNOB_SHAPES,
    commandHighlighting: flag,
    safeBins: names,
    safeBinTrustedDirs: listOf(folder),
    safeBinProfiles: recordOf(
      objectOf({ minPositional: atLeast(0), maxPositional: atLeast(0), allowedValueFlags: names, deniedFlags: names }),
    ),
    programs: programRows,
    reviewer: objectOf({ command, timeoutMs: atLeast(1) }, { required: ["command"] }),
  }),
});

const agents = listOf(objectOf({ id: filled, tools }, { required: ["id"] }));
const distinctAgents: Shape = (value, path) => {
  const faults = agents(value, path);
  if (faults.length > 0) return faults;
  return repeatedAgents(value as { id: string }[]).map((fault) => ({ ...fault, path: [...path, ...fault.path] }));
};

const config = objectOf(
  {
    tools,
    agents: objectOf({ list: distinctAgents }),
    skills: objectOf({ bins: names }),
  },
  { open: true },
);

/** The server checks the rest of the config. But a policy key put in the wrong place must not be ignored silently. */
function misplacedPolicyKeys(content: unknown): Fault[] {
  return Object.entries(isObject(content) ? content : {})
    .filter(([key]) => !["tools", "agents", "approvals"].includes(key))
    .filter(
      ([key, value]) =>
        /^(exec$|tools\.|agents\.)/.test(key) ||
        Object.hasOwn(KNOB_SHAPES, key) ||
        (isObject(value) && (isObject(value.exec) || Array.isArray(value.list))),
    )
    .map(([key]) => ({ path: [key], message: "is not a known key; policy goes in tools: { exec: { … } }" }));
}

/** If an agent is listed twice, the second entry's settings would be ignored silently. */
export function repeatedAgents(list: readonly { id: string }[]): Fault[] {
  const first = new Map<string, number>();
  return list.flatMap(({ id }, index) => {
    if (!first.has(id)) first.set(id, index);
    if (first.get(id) === index) return [];
    return [{ path: [index, "id"], message: `is also the id of agents.list[${first.get(id)}]; merge the two` }];
  });
}

/** Checks the policy's keys alone, so the config's secrets need not resolve. */
export function requestedIn({ path, content }: ConfigFile): Requested {
  const faults = [...config(content, []), ...misplacedPolicyKeys(content)];
  if (faults.length === 0) return content as Requested;
  throw new ConfigError(
    path,
    faults.map((fault) => ({ key: keyOf(fault.path), message: fault.message })),
  );
}
