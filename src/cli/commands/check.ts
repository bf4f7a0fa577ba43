import type { Command } from "commander";

export function register(program: Command): void {
  program.command("check").description("Say what the policy makes of a command");
}
