import type { Command } from "commander";
import { examples } from "../options.ts";

export function register(program: Command): void {
  program
    .command("companion")
    .description("Show what is waiting in this terminal, notify the desktop, and answer by key.")
    .option("--no-notify", "raise no desktop notification, and ring no bell")
    .addHelpText("after", examples("countersign companion", 'COUNTERSIGN_TOKEN="$OPS_TOKEN" countersign companion'))
    .action(async (options: { notify: boolean }) => (await import("../companion/run.ts")).runCompanion(options));
}
