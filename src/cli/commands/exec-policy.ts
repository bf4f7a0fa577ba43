import type { Command } from "commander";

export function register(program: Command): void {
  program.command("exec-policy").description("Show or change the exec policy");
}
