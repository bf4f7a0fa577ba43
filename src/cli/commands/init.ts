import { type Command, InvalidArgumentError, Option } from "commander";
import { duration, examples } from "../options.ts";
import type { InitOptions } from "../setup/init.ts";

const LINGER_MS = 200;

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Give a number up to 65535.");
  return Number(text);
}

export function register(program: Command): void {
  program
    .command("init")
    .description(
      "Set up a bot and its approver, send a test card, and offer to connect your agents. It asks for what the flags leave out.",
    )
    .option("--channel <name>", "the chat platform")
    .option("--set <key=value>", "a key of the account; a secret may be env:NAME or file:PATH (repeatable)", collect)
    .option("--approver <id>", "an approver's id, in place of the one-time code (repeatable)", collect)
    .option("--from-openclaw <file>", "carry over the gateway and the approval settings in OpenClaw's config")
    .option("--port <number>", "the server's port (default: 8737)", port)
    .addOption(new Option("--add", "add to the config that exists").conflicts("force"))
    .option("--force", "replace the config that exists, and keep a copy")
    .option("--no-test-card", "send no test card")
    .addOption(
      new Option("--timeout <duration>", "how long to wait for the code, and for the test card's answer")
        .argParser(duration)
        .default(600_000, "10m"),
    )
    .addHelpText(
      "after",
      examples(
        "countersign init",
        "countersign init --from-openclaw ~/.openclaw/openclaw.json",
        "countersign init --channel NAME --set botToken=env:BOT_TOKEN --approver 123456789 --no-test-card",
      ),
    )
    .action(async (_, command: Command) => {
      const { init } = await import("../setup/init.ts");
      // Exit explicitly, because an abandoned wait may still hold a socket or a timer.
      const exitSoon = (): unknown => setTimeout(() => process.exit(), LINGER_MS).unref();
      process.exitCode = await init(command.optsWithGlobals<InitOptions>()).finally(exitSoon);
    });
}
