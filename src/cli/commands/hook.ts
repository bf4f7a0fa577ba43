import { Argument, type Command, Option } from "commander";
import type { Dialect } from "../../agents/dialects/dialect.ts";
import { DIALECTS, dialectNamed } from "../../agents/dialects/index.ts";
import { FALLBACKS, type HookOptions } from "../../agents/hooks/options.ts";
import { duration, examples, printJson } from "../options.ts";
import type { ConnectOptions } from "../setup/connect.ts";

const NAMES = DIALECTS.map(({ name }) => name);
const EXIT_CANCELLED = 130;

function takesHookOptions(command: Command): Command {
  const choice = (flags: string, description: string, values: readonly string[]): Option =>
    new Option(flags, description).choices(values);
  return command
    .option("--agent <id>", "whose policy applies (default: the agent's name)")
    .option("--timeout <duration>", "how long to wait for an answer (default: 9m30s)", duration)
    .addOption(
      choice("--questions <where>", "where the agent's questions are asked (install writes: chat)", [
        "chat",
        "terminal",
      ]),
    )
    .addOption(choice("--fallback <what>", "what follows if nobody answers (install writes: terminal)", FALLBACKS))
    .option("--server <url>", "the server to ask, whatever the agent's environment says")
    .option("--token-file <file>", "a file that holds the token for that server");
}

function takesSettings(command: Command): Command {
  return command
    .addArgument(new Argument("<agent>").choices(NAMES))
    .option("--settings <file>", "the file to change (default: the agent's user settings)");
}

async function install(dialect: Dialect, options: ConnectOptions & { json?: boolean }): Promise<void> {
  const [{ connect }, { Cancelled, Dialogue }] = await Promise.all([
    import("../setup/connect.ts"),
    import("../setup/dialogue.ts"),
  ]);
  try {
    const dialogue = options.json ? undefined : new Dialogue();
    const { path, command, changed, lines, warnings } = await connect(dialect, options, dialogue);
    if (options.json) printJson({ path, command, changed });
    else console.log(lines.join("\n"));
    for (const warning of warnings) console.error(`warning: ${warning}`);
  } catch (error) {
    if (!(error instanceof Cancelled)) throw error;
    console.error("Stopped. The hook is installed, and the policy is as it was.");
    process.exitCode = EXIT_CANCELLED;
  }
}

async function uninstall(dialect: Dialect, { settings, json }: { settings?: string; json?: boolean }): Promise<void> {
  const { survey, uninstallHook } = await import("../../agents/hooks/install.ts");
  const found = await survey(dialect, settings);
  const [{ path }, changed] = [found.file, uninstallHook(found)];
  if (json) printJson({ path, changed });
  else console.log(`${changed ? "Removed the hook from" : "There is no hook to remove in"} ${path}`);
  for (const { event } of found.wrapped) {
    console.error(`warning: a command of your own under ${event} still starts the hook; remove it by hand`);
  }
}

export function register(program: Command): void {
  const hook = program
    .command("hook")
    .description("Answer another agent's permission prompts by policy, or from chat.")
    .addHelpText("after", examples(`countersign hook install ${NAMES[0]}`));

  for (const dialect of DIALECTS) {
    const { name, title, exampleEvent } = dialect;
    takesHookOptions(hook.command(name))
      .description(`Answer one prompt from ${title}, given on standard input.`)
      .addOption(new Option("--check", "for doctor: try the policy and the server, and answer nothing").hideHelp())
      .addHelpText("after", examples(`echo '${JSON.stringify(exampleEvent)}' | countersign hook ${name}`))
      .action(async ({ check }: { check?: boolean }, command: Command) => {
        const options = command.optsWithGlobals<HookOptions>();
        if (check) return printJson(await (await import("../../agents/hooks/self-check.ts")).checkSelf(options));
        await (await import("../../agents/hooks/answer.ts")).answerHook(dialect, options);
      });
  }

  // Commander checks each name against the choices.
  takesSettings(takesHookOptions(hook.command("install")))
    .description(
      "Add the hook to an agent's settings. Running it again brings the hook up to date, and keeps its flags.",
    )
    .addOption(
      new Option("--preset <name>", "also let this agent read, and edit the project, unasked").choices(["coding"]),
    )
    .option("--no-preset", "do not offer the preset")
    .option("--json", "print { path, command, changed }")
    .addHelpText(
      "after",
      examples(
        `countersign hook install ${NAMES[0]} --preset coding`,
        `countersign hook install ${NAMES[1]} --server https://approvals.example.com --token-file ~/agent.token`,
      ),
    )
    .action((name: string, _, command: Command) => install(dialectNamed(name) as Dialect, command.optsWithGlobals()));

  takesSettings(hook.command("uninstall"))
    .description("Remove the hook from an agent's settings. All else there stays, and so does the policy.")
    .option("--json", "print { path, changed }")
    .addHelpText("after", examples(`countersign hook uninstall ${NAMES[0]}`))
    .action((name: string, options) => uninstall(dialectNamed(name) as Dialect, options));
}
