import { type Command, InvalidArgumentError, Option } from "commander";
import type { Group, Report } from "../../agents/replay/report.ts";
import { expandHome } from "../../base/paths.ts";
import { clip, visibleLine } from "../../base/visible.ts";
import { PRESETS, type PresetName } from "../../policy/knobs.ts";
import { configOf, examples, printJson } from "../options.ts";

interface Options {
  preset: PresetName;
  agent?: string;
  project?: string;
  top: number;
  json?: boolean;
  config?: string;
}

const FILES_NAMED = 5;

const counted = (count: number, noun: string): string =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function table(title: string, groups: Group[]): string[] {
  const width = Math.max(0, ...groups.map(({ name }) => name.length));
  const rows = groups.map(
    ({ count, effect, name, example }) =>
      `${String(count).padStart(7)}  ${(effect ?? "").padEnd(7)}  ${name.padEnd(width)}  ${clip(example, Math.max(40, 98 - width))}`,
  );
  return rows.length > 0 ? ["", title, ...rows] : [];
}

function describe(report: Report): string {
  const { commands, suggestions, withEntries } = report;
  const total = (label: string, count: number): string =>
    `  ${label.padEnd(42)}${((100 * count) / commands).toFixed(1).padStart(5)} per 100  (${count.toLocaleString("en")})`;
  const entries = [
    "",
    `Entries worth adding. With them and no grant, ${withEntries.cardsPer100.toFixed(1)} per 100 raise a card`,
    // No count beside them: zsh would take a pasted comment for more arguments.
    ...suggestions.map(({ command }) => `  ${command}`),
  ];
  return [
    `${counted(commands, "command")} in ${counted(report.sessions, "session")}, under the preset ${report.preset}`,
    total("Pass", report.passed),
    total("Denied", report.denied),
    total("Cards, if each is allowed once", report.cards),
    total("Cards, if the widest grant is taken", report.withGrants.cards),
    ...table("What passes", report.passing),
    ...table("What is denied", report.denials),
    ...table("What raises a card, with the widest grant taken", report.causes),
    ...(suggestions.length > 0 ? entries : []),
  ].join("\n");
}

function warnings({ skipped, filesWithoutCommands }: Report): string[] {
  const few = (lines: string[]): string[] =>
    lines.length > FILES_NAMED
      ? [...lines.slice(0, FILES_NAMED), `The same holds for ${counted(lines.length - FILES_NAMED, "more file")}`]
      : lines;
  return [
    ...few(
      skipped.map(
        ({ file, count, firstLine }) => `${file}: skipped ${counted(count, "unreadable line")}, from line ${firstLine}`,
      ),
    ),
    ...few(filesWithoutCommands.map((file) => `${file} has no shell commands`)),
  ];
}

async function run(files: string[], command: Command): Promise<void> {
  const [{ readLayers }, { readHistory }, { replay }] = await Promise.all([
    import("../../agents/policy-files/read.ts"),
    import("../../agents/replay/history.ts"),
    import("../../agents/replay/report.ts"),
  ]);
  const { preset, agent, project, top, json, config } = command.optsWithGlobals<Options>();
  const trial = { layers: readLayers(config), preset, agent, project };
  const { grants } = await configOf(command);
  const history = await readHistory(files.map(expandHome));
  const report = replay(history, trial, grants, top);

  const notes = warnings(report);
  if (!project && history.commands.some(({ cwd }) => !cwd))
    notes.push(`Commands that name no folder are judged in ${process.cwd()}. If they ran elsewhere, give --project`);
  for (const note of notes) console.error(`warning: ${visibleLine(note)}`);
  if (json) printJson(report);
  else console.log(describe(report));
}

function rowCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above 0.");
  return Number(text);
}

function filled(text: string): string {
  if (text.trim() === "") throw new InvalidArgumentError("It cannot be empty.");
  return text;
}

export function registerReplay(policy: Command): void {
  policy
    .command("replay")
    .description("Show what a preset would have done with an agent's past commands. It runs and changes nothing.")
    .argument("<file...>", "agents' transcripts, lines of { session, command }, or folders of either")
    .addOption(new Option("--preset <name>", "the preset to try").choices(Object.keys(PRESETS)).default("coding"))
    .option("--agent <id>", "whose lists apply (default: the agent that wrote the transcript)", filled)
    .option("--project <folder>", "the project's folder, as the commands spell it", (text) => expandHome(filled(text)))
    .option("--top <count>", "how many rows each list has", rowCount, 10)
    .option("--json", "print the report as JSON")
    .addHelpText("after", examples("countersign exec-policy replay history.jsonl --project ~/src/app"))
    .action((files: string[], _options: Options, command: Command) => run(files, command));
}
