import type { Command } from "commander";

export function register(program: Command): void {
  program.command("hook").description("Answer the permission prompts of an agent");
}
