import { type Command, Option } from "commander";
import { examples } from "../options.ts";

export function register(program: Command): void {
  program
    .command("serve")
    .description("Run the forwarder. It reloads its config when the file changes, and on SIGHUP.")
    .addOption(new Option("--demo", "raise sample requests in a throwaway store, with no config"))
    .addOption(
      new Option("--log-level <level>", "the least that is logged")
        .choices(["debug", "info", "warn", "error"])
        .default("info"),
    )
    .addHelpText("after", examples("countersign serve --config ./config.json5"))
    .action(async (_, command: Command) => (await import("../serve.ts")).serve(command.optsWithGlobals()));
}
