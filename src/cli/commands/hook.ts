import { Argument, type Command } from "commander";
import { AGENTS, type AgentName, type HookOptions } from "../../agents/hooks/agents.ts";
import { duration, examples, printJson } from "../options.ts";

function takesHookOptions(command: Command): Command {
  return command
    .option("--agent <id>", "whose policy applies (default: claude-code or codex)")
    .option("--timeout <duration>", "how long to wait for an answer (default: 9m30s)", duration);
}

export function register(program: Command): void {
  const hook = program
    .command("hook")
    .description("Answer another agent's permission prompts by policy, or from chat.")
    .addHelpText("after", examples("countersign hook install claude-code"));
  const names = Object.keys(AGENTS) as AgentName[];

  for (const name of names) {
    const prompt = '{"hook_event_name":"PermissionRequest","tool_name":"Bash","tool_input":{"command":"ls"}}';
    takesHookOptions(hook.command(name))
      .description(`Answer one prompt from ${AGENTS[name].title}, given on standard input.`)
      .addHelpText("after", examples(`echo '${prompt}' | countersign hook ${name}`))
      .action(async (_options: HookOptions, command: Command) => {
        const { answerHook } = await import("../../agents/hooks/answer.ts");
        await answerHook(name, command.optsWithGlobals());
      });
  }

  takesHookOptions(hook.command("install"))
    .description("Add the hook to an agent's settings. Running it again brings the hook up to date.")
    .addArgument(new Argument("<agent>").choices(names))
    .option("--settings <file>", "the file to change (default: the agent's user settings)")
    .option("--json", "print { path, command, changed }")
    .addHelpText("after", examples("countersign hook install codex --timeout 30m"))
    .action(async (name: AgentName, { json }: { json?: boolean }, command: Command) => {
      const { installHook } = await import("../../agents/hooks/install.ts");
      const installed = installHook(name, command.optsWithGlobals());
      if (json) return printJson(installed);
      console.log(`${installed.changed ? "Installed the hook in" : "The hook is already in"} ${installed.path}`);
      if (name === "codex") console.log("Codex skips a new or changed hook until you trust it: type /hooks in Codex.");
    });
}
