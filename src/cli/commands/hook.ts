import { Argument, type Command, Option } from "commander";
import type { Dialect } from "../../agents/dialects/dialect.ts";
import { DIALECTS, dialectNamed } from "../../agents/dialects/index.ts";
import type { HookOptions } from "../../agents/hooks/options.ts";
import { duration, examples, printJson } from "../options.ts";

const NAMES = DIALECTS.map(({ name }) => name);

function takesHookOptions(command: Command): Command {
  return command
    .option("--agent <id>", `whose policy applies (default: ${NAMES.join(" or ")})`)
    .option("--timeout <duration>", "how long to wait for an answer (default: 9m30s)", duration)
    .addOption(
      new Option("--questions <where>", "where the agent's questions are asked (install writes: chat)").choices([
        "chat",
        "terminal",
      ]),
    );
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
      .addHelpText("after", examples(`echo '${JSON.stringify(exampleEvent)}' | countersign hook ${name}`))
      .action(async (_options: HookOptions, command: Command) => {
        const { answerHook } = await import("../../agents/hooks/answer.ts");
        await answerHook(dialect, command.optsWithGlobals());
      });
  }

  takesHookOptions(hook.command("install"))
    .description("Add the hook to an agent's settings. Running it again brings the hook up to date.")
    .addArgument(new Argument("<agent>").choices(NAMES))
    .option("--settings <file>", "the file to change (default: the agent's user settings)")
    .option("--json", "print { path, command, changed }")
    .addHelpText("after", examples(`countersign hook install ${NAMES.at(-1)} --timeout 30m`))
    .action(async (name: string, { json }: { json?: boolean }, command: Command) => {
      const { installHook } = await import("../../agents/hooks/install.ts");
      // Commander has checked the name against the choices.
      const dialect = dialectNamed(name) as Dialect;
      const installed = await installHook(dialect, command.optsWithGlobals());
      if (json) return printJson(installed);
      console.log(`${installed.changed ? "Installed the hook in" : "The hook is already in"} ${installed.path}`);
      const { afterInstall } = await dialect.openSettings();
      if (afterInstall) console.log(afterInstall);
    });
}
