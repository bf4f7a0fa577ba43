import { existsSync, readFileSync } from "node:fs";
import { patchJson } from "../../base/json-text.ts";
import { stateFolder } from "../../base/paths.ts";
import { rewriteFile } from "../../base/replace-file.ts";
import { readConfigFile } from "../../config/file.ts";
import { type Approvals, agentKey } from "../../policy/approvals-file.ts";
import { effectivePolicy } from "../../policy/effective.ts";
import { EVERY_AGENT, type Knobs, PRESETS, type PresetName } from "../../policy/knobs.ts";
import { type ExecConfig, type Requested, requestedIn } from "../../policy/requested.ts";
import { type KnobEdit, overlay } from "../../policy/scope-edit.ts";
import { applyEdit } from "./apply-edit.ts";
import { editApprovals } from "./approvals-edit.ts";

/**
 * Changes the policy in the config file, and keeps its comments and other keys. The caller must hold the policy lock.
 */
export function editRequested(
  change: (requested: Requested) => Requested,
  configFlag?: string,
  stateDir?: string,
): void {
  const config = readConfigFile(configFlag, stateDir);
  const changed = requestedIn({ ...config, content: change(requestedIn(config)) });
  const text = existsSync(config.path) ? readFileSync(config.path, "utf8") : "{}\n";
  const patched = patchJson(text, changed);
  if (patched !== text) rewriteFile(config.path, patched);
}

function withRequested(requested: Requested, agent: string | null, knobs: KnobEdit): Requested {
  const changed = <T extends Pick<Requested, "tools">>(scope: T): T => ({
    ...scope,
    tools: { exec: overlay<ExecConfig>(scope.tools?.exec, knobs) },
  });
  if (agent === null) return changed(requested);
  const list = requested.agents?.list ?? [];
  const withAgent = list.some(({ id }) => id === agent) ? list : [...list, { id: agent }];
  return { ...requested, agents: { list: withAgent.map((each) => (each.id === agent ? changed(each) : each)) } };
}

/** Sets knobs for every agent. It writes both layers, because a stricter value left in either one would still win. */
export function setKnobs(knobs: Knobs, configFlag?: string, stateDir: string = stateFolder()): void {
  // The config turns the reviewer on. The file needs only `security` and `ask`, which `auto` and `ask` set alike.
  const inFile: Knobs = knobs.mode === "auto" ? { ...knobs, mode: "ask" } : knobs;
  const inBoth = (approvals: Approvals): Approvals => {
    editRequested((requested) => withRequested(requested, null, knobs), configFlag, stateDir);
    return applyEdit(approvals, { agent: null, knobs: inFile }).file;
  };
  editApprovals(inBoth, stateDir);
}

/**
 * What `coding` writes to the approvals file. A `security` or `ask` there would block every session override, so
 * each is written only to replace a stricter value. A looser one is removed, since it would hold under another config.
 */
function codingInFile(host: Approvals, agent: string | null): KnobEdit {
  const { security, ask, ...others } = PRESETS.coding;
  const stated = effectivePolicy(
    { requested: {}, host: agent === null ? { ...host, agents: {} } : host },
    agent ?? EVERY_AGENT,
  ).host;
  return {
    ...others,
    ...(stated.security === "deny" && { security }),
    ...(stated.security === "full" && { security: null }),
    ...(stated.ask === "always" && { ask }),
    ...(stated.ask === "off" && { ask: null }),
  };
}

/** Applies a preset in both layers, for one agent or for all. Any other preset turns `coding` off for them. */
export function setPreset(
  name: PresetName,
  agentId?: string,
  configFlag?: string,
  stateDir: string = stateFolder(),
): void {
  const agent = agentId === undefined || agentId === EVERY_AGENT ? null : agentKey(agentId);
  const knobs: KnobEdit = { preset: agent === null ? null : "none", ...PRESETS[name] };
  const endsAll = knobs.preset === null;
  const off = { preset: null };

  const inConfig = (requested: Requested): Requested =>
    (requested.agents?.list ?? [])
      .filter(({ tools }) => endsAll && tools?.exec?.preset === "coding")
      .reduce((config, { id }) => withRequested(config, id, off), withRequested(requested, agent, knobs));
  const inBoth = (host: Approvals): Approvals => {
    editRequested(inConfig, configFlag, stateDir);
    const { file } = applyEdit(host, { agent, knobs: name === "coding" ? codingInFile(host, agent) : knobs });
    return Object.entries(host.agents ?? {})
      .filter(([, { preset }]) => endsAll && preset === "coding")
      .reduce((edited, [id]) => applyEdit(edited, { agent: id, knobs: off }).file, file);
  };
  editApprovals(inBoth, stateDir);
}
