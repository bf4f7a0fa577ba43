import { Command, CommanderError } from "commander";

/** Each adds its commands to the program, and imports what is heavy only when one of them runs. */
const COMMANDS: ((program: Command) => void)[] = [];

export async function run(argv: string[]): Promise<void> {
  const program = new Command("countersign")
    .description("Asks a person in chat before an AI agent runs a command or uses a risky tool.")
    .showHelpAfterError("Add --help to see an example.")
    .exitOverride();
  for (const add of COMMANDS) add(program);

  try {
    await program.parseAsync(argv);
  } catch (error) {
    // Exit code 1 means "denied", so no error may use it.
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
    if (!(error instanceof CommanderError)) console.error(`countersign: ${(error as Error).message}`);
  }
}
