import type { Command } from "commander";
import { duration, examples } from "../options.ts";
import { invocationFrom, takesInvocation } from "./check.ts";

export function register(program: Command): void {
  takesInvocation(program.command("exec"))
    .description("Check a command, ask a person if need be, and run it. Exits with its code, or 126 if it did not run.")
    .option("--session <key>", "the session that asks, for routing")
    .option("--purpose <text>", "why the command is needed, shown on the card")
    .option("--timeout <duration>", "how long to wait for an answer (default: 30m)", duration)
    .addHelpText("after", examples("countersign exec --agent deployer --timeout 5m -- make deploy"))
    .action(async (words: string[], { timeout, purpose }: { timeout?: number; purpose?: string }, command: Command) => {
      const { execute } = await import("../../agents/exec.ts");
      process.exitCode = await execute({ ...invocationFrom(words, command), purpose }, timeout);
    });
}
