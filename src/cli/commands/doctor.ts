import { type Command, Option } from "commander";
import { duration, examples, printJson } from "../options.ts";

interface DoctorFlags {
  fix?: boolean;
  json?: boolean;
  openclaw?: string;
  settings?: string;
  timeout: number;
}

export function register(program: Command): void {
  program
    .command("doctor")
    .description("Find out why no card arrives, and how to fix it. Exit 1 on a failure. The server may be running.")
    .option("--fix", "remove other users' access to files, and add missing safe-bin profiles")
    .option("--openclaw <file>", "OpenClaw's own config (default: where OpenClaw keeps it)")
    .option("--settings <file>", "check the hooks in this file (default: each agent's user settings)")
    .addOption(
      new Option("--timeout <duration>", "how long to wait for each reply").argParser(duration).default(15_000, "15s"),
    )
    .option("--json", "print the findings as JSON")
    .addHelpText("after", examples("countersign doctor --fix"))
    .action(async ({ fix, json, openclaw, settings, timeout }: DoctorFlags, command: Command) => {
      const [{ examine }, { printReport }, { stateFolder }] = await Promise.all([
        import("../doctor/examine.ts"),
        import("../doctor/print.ts"),
        import("../../base/paths.ts"),
      ]);
      const { config } = command.optsWithGlobals();
      const findings = await examine({ config, stateDir: stateFolder(), fix, openclaw, settings, timeoutMs: timeout });
      const ok = findings.every(({ status }) => status !== "failure");
      if (json) printJson({ ok, findings });
      else printReport(findings);
      // A call that timed out still holds its socket.
      process.stdout.write("", () => process.exit(ok ? 0 : 1));
    });
}
