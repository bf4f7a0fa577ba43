import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { visible } from "../base/visible.ts";
import * as acp from "./commands/acp.ts";
import * as approvals from "./commands/approvals.ts";
import * as ask from "./commands/ask.ts";
import * as audit from "./commands/audit.ts";
import * as away from "./commands/away.ts";
import * as check from "./commands/check.ts";
import * as companion from "./commands/companion.ts";
import * as adminConsole from "./commands/console.ts";
import * as doctor from "./commands/doctor.ts";
import * as exec from "./commands/exec.ts";
import * as execPolicy from "./commands/exec-policy.ts";
import * as grants from "./commands/grants.ts";
import * as hook from "./commands/hook.ts";
import * as hostApprovals from "./commands/host-approvals.ts";
import * as init from "./commands/init.ts";
import * as mcp from "./commands/mcp.ts";
import * as route from "./commands/route.ts";
import * as serve from "./commands/serve.ts";
import * as store from "./commands/store.ts";
import { examples } from "./options.ts";
import { escapeConsole } from "./output.ts";

/** In the order of `--help`. Each imports what is heavy only when it runs. */
const COMMANDS = [
  init,
  serve,
  adminConsole,
  companion,
  doctor,
  route,
  ask,
  approvals,
  hostApprovals,
  grants,
  away,
  check,
  exec,
  execPolicy,
  hook,
  mcp,
  acp,
  audit,
  store,
];

/** Set on every command, so that a parent never takes options from the words after its subcommand's name. */
function addConfigOption(command: Command): void {
  command.option("--config <file>", "default: COUNTERSIGN_CONFIG, else config.json5 in the state folder");
  command.commands.forEach(addConfigOption);
}

export function createProgram(): Command {
  const program = new Command("countersign")
    .description("Asks a person in chat before an AI agent runs a command or uses a risky tool.")
    .version(createRequire(import.meta.url)("countersign/package.json").version)
    .enablePositionalOptions()
    .addHelpText("after", examples("countersign serve --demo"))
    .showHelpAfterError("Add --help to see an example.")
    .configureOutput({ outputError: (text, write) => write(visible(text)) })
    .exitOverride();
  for (const { register } of COMMANDS) register(program);
  addConfigOption(program);
  return program;
}

function fail(error: NodeJS.ErrnoException): void {
  // Exit code 1 means "denied", so no error may use it.
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
  // A reader such as `head` may leave early, and that needs no message.
  const isQuiet = error instanceof CommanderError || error.code === "EPIPE";
  if (!isQuiet) console.error(`countersign: ${error.message}`);
}

export async function run(argv: string[]): Promise<void> {
  escapeConsole();
  process.stdout.once("error", fail);
  await createProgram().parseAsync(argv).catch(fail);
}
