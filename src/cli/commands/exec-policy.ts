import { Argument, type Command, Option } from "commander";
import { visibleLine } from "../../base/visible.ts";
import type { Policy, Settings } from "../../policy/effective.ts";
import {
  ASK,
  DEFAULT_AGENT,
  type Knobs,
  LISTS,
  MODE_NAMES,
  PRESETS,
  type PresetName,
  SECURITY,
} from "../../policy/knobs.ts";
import { examples, printJson } from "../options.ts";
import { registerReplay } from "./replay.ts";

interface Options extends Pick<Knobs, "mode" | "security" | "ask" | "askFallback"> {
  strictInlineEval?: string;
  autoAllowSkills?: string;
  agent?: string;
  json?: boolean;
  config?: string;
}

function describe(policy: Policy): string {
  const { agentId, settings, safeBins } = policy;
  const rows = (Object.keys(settings) as (keyof Settings)[]).map(
    (key) => `${key.padEnd(18)}${String(settings[key].value).padEnd(11)}${settings[key].from}`,
  );
  const lists = LISTS.map(
    (list) => `${list.padEnd(18)}${policy[list].length} ${policy[list].length === 1 ? "entry" : "entries"}`,
  );
  const lines = [`Agent ${agentId}`, ...rows, ...lists, `${"safeBins".padEnd(18)}${safeBins.join(" ") || "none"}`];
  return lines.map(visibleLine).join("\n  ");
}

async function show({ agent, config, json }: Options, heading = "Policy of"): Promise<void> {
  const { noteGatewaysUntouched, thisMachine } = await import("../this-machine.ts");
  const { effectivePolicy, namedAgents } = await import("../../policy/effective.ts");
  const { readLayers } = await import("../../agents/policy-files/read.ts");
  const layers = readLayers(config);
  const ids = agent ? [agent] : [...new Set([DEFAULT_AGENT, ...namedAgents(layers)])];
  const policies = ids.map((id) => effectivePolicy(layers, id));
  const agents = policies.map(({ agentId, settings, safeBins, asklist, denylist }) => ({
    agentId,
    ...settings,
    safeBins,
    asklist,
    denylist,
  }));
  if (json) printJson({ host: { title: thisMachine() }, agents });
  else console.log([visibleLine(`${heading} ${thisMachine()}`), ...policies.map(describe)].join("\n\n"));
  noteGatewaysUntouched(config);
}

const edits = (): Promise<typeof import("../../agents/policy-files/config-edit.ts")> =>
  import("../../agents/policy-files/config-edit.ts");

async function announce(change: string, options: Options): Promise<void> {
  const { reportPolicyChange } = await import("../../agents/report-policy-change.ts");
  await reportPolicyChange(change);
  // An agent's own settings still override these, and the output shows the user that.
  await show(options, `${change} on`);
}

async function set(options: Options): Promise<void> {
  const { mode, security, ask, askFallback, strictInlineEval, autoAllowSkills } = options;
  const given = Object.entries({
    mode,
    security,
    ask,
    askFallback,
    strictInlineEval: strictInlineEval && strictInlineEval === "true",
    autoAllowSkills: autoAllowSkills && autoAllowSkills === "true",
  }).filter(([, value]) => value !== undefined);
  if (given.length === 0) throw new Error("Name a value to set, such as --ask always. Add --help to see them all");
  (await edits()).setKnobs(Object.fromEntries(given), options.config);
  await announce(`Set ${given.map((pair) => pair.join(" to ")).join(", ")}`, options);
}

async function preset(name: PresetName, options: Options): Promise<void> {
  const { agent, config } = options;
  if (agent?.trim() === "") throw new Error("Give --agent an id, or leave it out for every agent");
  (await edits()).setPreset(name, agent, config);
  await announce(`Applied the preset ${name}${agent ? ` to agent ${agent}` : ""}`, options);
  const { typedAgentMistake } = await import("../../agents/policy-files/approvals-lint.ts");
  const mistake = agent && typedAgentMistake(agent);
  if (mistake) console.error(`warning: ${visibleLine(mistake)}`);
}

/** The flags are taken only to say where they belong. */
function refuseRemoteHost(command: Command): void {
  const { gateway, node } = command.opts();
  if (gateway === undefined && node === undefined) return;
  throw new Error(
    "exec-policy is only for this machine. For a gateway or a node, use countersign approvals get, set or allowlist",
  );
}

export function register(program: Command): void {
  const policy = program
    .command("exec-policy")
    .description("Show or change the policy for commands on this machine. It governs no gateway or node.")
    .addHelpText("after", examples("countersign exec-policy preset cautious"));
  const add = (name: string, description: string, example: string): Command =>
    policy
      .command(name)
      .description(description)
      .option("--json", "print the effective policy as JSON")
      .addOption(new Option("--gateway [name]").hideHelp())
      .addOption(new Option("--node <name-or-id>").hideHelp())
      .hook("preAction", refuseRemoteHost)
      .addHelpText("after", examples(`countersign exec-policy ${name} ${example}`));
  const choice = (flags: string, description: string, values: readonly string[]): Option =>
    new Option(flags, description).choices(values);

  add("show", "Print each agent's effective policy, and where each value comes from.", "--agent main")
    .option("--agent <id>", "only this agent")
    .action((_options: Options, command: Command) => show(command.optsWithGlobals()));

  add("set", "Set values for every agent, in the config and in the approvals file.", "--ask always")
    .addOption(choice("--mode <mode>", "shorthand for both of the next two", MODE_NAMES).conflicts(["security", "ask"]))
    .addOption(choice("--security <level>", "what runs unasked", SECURITY))
    .addOption(choice("--ask <when>", "when a person is asked", ASK))
    .addOption(choice("--ask-fallback <level>", "what runs when nobody can be reached", SECURITY))
    .addOption(choice("--strict-inline-eval <on>", "always ask about inline code", ["true", "false"]))
    .addOption(choice("--auto-allow-skills <on>", "trust the names in skills.bins", ["true", "false"]))
    .action((_options: Options, command: Command) => set(command.optsWithGlobals()));

  add(
    "preset",
    "Choose a whole policy. Under coding, reads and edits in the project pass, and all else asks. " +
      "It guards against accidents: an agent that may edit, and run the project's code, can do anything.",
    "coding",
  )
    .addArgument(new Argument("<name>").choices(Object.keys(PRESETS)))
    .option("--agent <id>", "only for this agent")
    .action((name: PresetName, _options: Options, command: Command) => preset(name, command.optsWithGlobals()));

  registerReplay(policy);
}
