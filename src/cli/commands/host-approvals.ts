import type { Command } from "commander";

export function register(program: Command): void {
  program.commands
    .find((command) => command.name() === "approvals")
    ?.command("get")
    .description("Print the approvals file");
}
