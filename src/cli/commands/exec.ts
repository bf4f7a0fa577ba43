import type { Command } from "commander";

export function register(program: Command): void {
  program.command("exec").description("Check a command, ask if need be, and run it");
}
