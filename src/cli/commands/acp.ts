import type { Command } from "commander";
import { takesCommand } from "../command-text.ts";
import { duration, examples } from "../options.ts";

export function register(program: Command): void {
  takesCommand(program.command("acp"))
    .description("Run an ACP agent for an editor, and answer its permission requests. Exits as the agent does.")
    .usage("[options] -- AGENT...")
    .argument("<agent...>", "the program and its arguments")
    .option("--agent <id>", "whose policy applies", "acp")
    .option("--timeout <duration>", "how long a card stays open (default: 30m)", duration)
    .option("--no-editor", "do not ask the editor, so that only the policy and approvers answer")
    .addHelpText("after", examples("countersign acp --agent opencode -- opencode acp"))
    .action(async (words: string[], _options: unknown, command: Command) => {
      const [{ relay }, { acpGate }] = await Promise.all([
        import("../../agents/proxies/relay.ts"),
        import("../../agents/proxies/acp/gate.ts"),
      ]);
      await relay(words, "child", (sides) => acpGate(sides, command.optsWithGlobals()));
    });
}
