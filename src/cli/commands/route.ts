import { type Command, Option } from "commander";
import { withExecDefaults } from "../../agents/exec-defaults.ts";
import { describeFinding } from "../../base/finding.ts";
import { visibleLine } from "../../base/visible.ts";
import type { ExplainedDestination, Explanation } from "../../core/access/explain.ts";
import { describedHost } from "../../core/routing/hosts.ts";
import type { ApprovalRequest, Origin } from "../../model/request.ts";
import { KINDS, type Kind, SEVERITIES, type Severity } from "../../model/terms.ts";
import { commandText, takesCommand } from "../command-text.ts";
import { configOf, examples, origin, printJson } from "../options.ts";

interface RouteOptions {
  kind?: Kind;
  agent?: string;
  session?: string;
  origin?: Origin;
  host?: string;
  node?: string;
  tool?: string;
  severity?: Severity;
  json?: boolean;
}

function requestFrom(words: string[], options: RouteOptions): ApprovalRequest {
  const { agent: agentId, session: sessionKey, origin, host, node, tool: toolName, severity } = options;
  const context = { agentId, sessionKey, origin };
  const kind = options.kind ?? (toolName || severity ? "plugin" : "exec");
  if (kind === "exec" ? toolName || severity : host || node || words.length > 0) {
    throw new Error(
      "A command, --host and --node describe an exec request, --tool and --severity a plugin one. Give one kind",
    );
  }
  return kind === "exec"
    ? withExecDefaults({ kind, command: commandText(words), ...describedHost(host, node), ...context })
    : { kind, title: "", toolName, severity, ...context };
}

const place = ({ account, to, threadId }: ExplainedDestination): string =>
  `${account} ${to}${threadId === null ? "" : ` thread ${threadId}`}`;

const destinationLine = ({ delay, ...each }: ExplainedDestination): string =>
  `${place(each)}  (${each.because})${delay ? `, after a delay of ${delay.after}  (${delay.because})` : ""}`;

function lines(
  { destinations, excluded, notice, rule, decisions, approvers }: Explanation,
  effects: string[],
): string[] {
  const section = (title: string, items: string[]): string[] =>
    items.length > 0 ? [title, ...items.map((item) => `  ${item}`)] : [];
  const nowhere = notice
    ? `none; the origin chat, ${place(notice)}, gets a plain notice`
    : "none; the request is undeliverable unless a console or an event stream is connected";
  return [
    ...section("Effects", effects),
    ...section("Destinations", destinations.length > 0 ? destinations.map(destinationLine) : [nowhere]),
    ...section(
      "Not taken",
      excluded.map(({ key, why }) => `${key}: ${why}`),
    ),
    ...section(
      `Rule ${rule?.name}`,
      rule
        ? [
            `needs ${rule.quorum} of ${rule.approvers?.join(", ") ?? (rule.quorum > 1 ? "the listed people" : "the approvers")}`,
            ...(rule.remindAfter ? [`reminds after ${rule.remindAfter}`] : []),
            ...rule.escalate.map(
              (step) => `escalates after ${step.after} to ${step.destinations.map(place).join(", ")}`,
            ),
          ]
        : [],
    ),
    ...section("On offer", [decisions.join(", ")]),
    ...section(
      "Approvers",
      approvers.length > 0
        ? approvers.map(
            ({ id, person, through, may, because }) =>
              `${id}${person ? ` (${person})` : ""} may ${may} through ${through}  (${because})`,
          )
        : ["nobody"],
    ),
  ];
}

export function register(program: Command): void {
  takesCommand(program.command("route"))
    .description("Say where a request would go and who could answer it, and why. Needs no server, network or secrets.")
    .argument("[command...]", "the command, for rules that match on it")
    .addOption(new Option("--kind <kind>", "default: exec").choices(KINDS))
    .option("--agent <id>", "who asks (default: the agent that --session names; else main for a command, as in exec)")
    .option("--session <key>", "the agent's session")
    .option("--origin <channel:to>", "the chat where it began; <channel>/<account>:<to> names the account too", origin)
    .option("--host <name>", "where the command would run (default: this machine's name, as in exec)")
    .option("--node <name>", "the name or id of the gateway's node that would run it, in place of --host")
    .option("--tool <name>", "the plugin's tool")
    .addOption(new Option("--severity <level>", "the plugin request's severity").choices(SEVERITIES))
    .option("--json", "print the explanation as JSON")
    .addHelpText(
      "after",
      examples("countersign route --agent main --origin telegram:-1001234567890:topic:77 -- kubectl get pods"),
    )
    .action(async (words: string[], options: RouteOptions, command: Command) => {
      const config = await configOf(command);
      const [{ explain }, { describeEffects }] = await Promise.all([
        import("../../core/access/explain.ts"),
        import("../describe.ts"),
      ]);
      const explanation = explain(config, requestFrom(words, options));
      for (const warning of config.warnings) console.error(`warning: ${describeFinding(warning)}`);
      if (explanation.warning) console.error(`warning: ${explanation.warning}`);
      if (options.json) printJson(explanation);
      else console.log(lines(explanation, describeEffects(explanation.effects)).map(visibleLine).join("\n"));
    });
}
