import { type Command, InvalidArgumentError, Option } from "commander";
import type { Invocation } from "../../agents/assess.ts";
import { visibleLine } from "../../base/visible.ts";
import type { Tightening } from "../../policy/effective.ts";
import { describeCauses } from "../../policy/findings.ts";
import { ASK, DEFAULT_AGENT, SECURITY } from "../../policy/knobs.ts";
import { commandText, takesCommand } from "../command-text.ts";
import { examples, printJson } from "../options.ts";

interface InvocationOptions extends Tightening {
  agent: string;
  cwd?: string;
  env?: Record<string, string>;
  session?: string;
  config?: string;
}

function addOverride(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ""] = /^([A-Za-z_]\w*)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError("Give it as NAME=VALUE.");
  return { ...earlier, [name]: value };
}

/** Adds what `check` and `exec` share, so that they cannot judge differently. */
export function takesInvocation(command: Command): Command {
  return takesCommand(command)
    .usage("[options] -- COMMAND...")
    .argument("<command...>", "one word is shell text; several are an exact argv")
    .option("--agent <id>", "whose policy applies", DEFAULT_AGENT)
    .option("--cwd <folder>", "where the command runs (default: here)")
    .option("--env <NAME=VALUE>", "set a variable for the command; may be repeated", addOverride)
    .addOption(new Option("--security <level>", "tighten security for this call").choices(SECURITY))
    .addOption(new Option("--ask <when>", "ask more often for this call").choices(ASK));
}

export function invocationFrom(words: string[], command: Command): Invocation {
  const { agent, cwd, env, session, security, ask, config } = command.optsWithGlobals<InvocationOptions>();
  const text = commandText(words);
  const requester = { agentId: agent, sessionKey: session };
  return { command: words.length === 1 ? text : words, text, cwd, overrides: env, security, ask, config, ...requester };
}

export function register(program: Command): void {
  takesInvocation(program.command("check"))
    .description("Say whether the policy would allow a command, ask about it or deny it, and why. Runs nothing.")
    .option("--json", "print { verdict, reasons, effects }")
    .addHelpText("after", examples("countersign check -- 'git status && rm -rf build'"))
    .action(async (words: string[], { json }: { json?: boolean }, command: Command) => {
      const { explain } = await import("../../agents/explain.ts");
      const { verdict, reasons, effects } = explain(invocationFrom(words, command));
      if (json) return printJson({ verdict, reasons, effects });
      const lines = effects.length > 0 ? [...reasons, `effects: ${describeCauses(effects)}`] : reasons;
      console.log([verdict, ...lines.map(visibleLine)].join("\n  "));
    });
}
