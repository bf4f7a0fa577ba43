import { realpathSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Question } from "../../model/question.ts";
import type { ApprovalRequest, Origin } from "../../model/request.ts";
import { type Decision, ONCE_OR_DENY, SEVERITIES, type Severity } from "../../model/terms.ts";
import { commandText, takesCommand } from "../command-text.ts";
import { duration, examples, origin } from "../options.ts";

interface AskOptions {
  agent?: string;
  session?: string;
  project?: string;
  origin?: Origin;
  timeout?: number;
  offerAlways?: boolean;
  title?: string;
  tool?: string;
  description?: string;
  severity?: Severity;
  purpose?: string;
  question?: string;
  option?: string[];
  multiple?: boolean;
  freeText?: boolean;
  json?: boolean;
}

/** Grants compare projects as text, so every way to write a folder must give the same one. */
function folder(text: string): string {
  if (!statSync(text, { throwIfNoEntry: false })?.isDirectory())
    throw new InvalidArgumentError("There is no such folder.");
  return realpathSync(text);
}

function onlyQuestion(text: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new InvalidArgumentError("Ask one question at a time.");
  return text;
}

function questionFrom({ question: text, option: labels = [], multiple, freeText }: AskOptions): Question | undefined {
  if (text !== undefined) {
    return { text, options: labels.map((label) => ({ label })), multiple, freeText: freeText || labels.length === 0 };
  }
  if (labels.length > 0 || multiple || freeText)
    throw new Error("--option, --multiple and --free-text need --question");
  return undefined;
}

function requestFrom(words: string[], options: AskOptions): ApprovalRequest {
  const { agent: agentId, session: sessionKey, origin, timeout: timeoutMs, title, description, severity } = options;
  const { tool: toolName, project, purpose } = options;
  // This command stores no allowlist entry, so Always is offered only if the caller says that it will remember it.
  const allowedDecisions: Decision[] | undefined = options.offerAlways ? undefined : [...ONCE_OR_DENY];
  const context = { agentId, sessionKey, project, purpose, origin, timeoutMs, allowedDecisions };

  const question = questionFrom(options);
  if (question) {
    if (words.length > 0) {
      throw new Error("Give a command or --question, but not both. Quote a question or an option that has spaces");
    }
    const about = { title: title ?? question.text, description, toolName, severity };
    return { kind: "plugin", ...about, questions: [question], ...context };
  }
  if (words.length > 0 && (title ?? description ?? severity ?? toolName) !== undefined) {
    throw new Error("Give a command, or --title with its --description, --tool and --severity, but not both");
  }
  if (title !== undefined) return { kind: "plugin", title, description, toolName, severity, ...context };
  if (words.length === 0)
    throw new Error("Say what to ask about: countersign ask -- COMMAND, or --title TEXT, or --question TEXT");
  return { kind: "exec", command: commandText(words), cwd: process.cwd(), host: hostname(), ...context };
}

export function register(program: Command): void {
  takesCommand(program.command("ask"))
    .description(
      "Raise a request and wait for the answer. Runs nothing. Exit 0 allowed or answered, 1 denied, 2 error, 3 ended unanswered.",
    )
    .usage("[options] -- COMMAND... | [options] --title TEXT | [options] --question TEXT [--option LABEL]...")
    .argument("[command...]", "one word is shell text; several are an exact argv")
    .option("--agent <id>", "who asks")
    .option("--purpose <text>", "why you ask; the card shows it as your own words")
    .option("--session <key>", "the agent's session; a grant can then be given for it")
    .option("--project <folder>", "the project's root; a grant can then be given for it", folder)
    .option("--origin <channel:to>", "the chat where the request began", origin)
    .option("--timeout <duration>", "how long to wait (default: 30m)", duration)
    .option("--offer-always", "offer Always too, for a caller that remembers it")
    .option("--title <text>", "ask about a tool or an action, in place of a command")
    .option("--description <text>", "more about it")
    .option("--tool <name>", "the tool's name, which a grant covers")
    .addOption(new Option("--severity <level>", "how much is at stake").choices(SEVERITIES))
    .addOption(
      new Option("--question <text>", "ask for a choice, and print it")
        .argParser(onlyQuestion)
        .conflicts("offerAlways"),
    )
    .option(
      "--option <label>",
      "a choice; repeat it for each. With none, the answer is free text",
      (label, earlier: string[] = []) => [...earlier, label],
    )
    .option("--multiple", "let more than one option be chosen; each is printed on its own line")
    .option("--free-text", "also take an answer in the person's own words")
    .option("--json", "print the record")
    .addHelpText(
      "after",
      examples(
        "countersign ask --timeout 5m -- make deploy && make deploy",
        'countersign ask --title "Publish version 2?"',
        'region=$(countersign ask --question "Deploy where?" --option eu --option us)',
      ),
    )
    .action(async (words: string[], options: AskOptions) =>
      (await import("../wait-for-answer.ts")).ask(requestFrom(words, options), options.json ?? false),
    );
}
