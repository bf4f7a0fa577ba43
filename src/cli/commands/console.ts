import type { Command } from "commander";
import { examples, printJson } from "../options.ts";

async function printLink({ json }: { json?: boolean }): Promise<void> {
  const [{ sendJson }, { locateServer }] = await Promise.all([
    import("../../client/transport.ts"),
    import("../../client/locate.ts"),
  ]);
  const link = await sendJson<{ url: string; expiresAt: string }>(locateServer("admin"), "POST", "/console/links");
  if (json) printJson(link);
  else console.log(link.url);
}

export function register(program: Command): void {
  program
    .command("console")
    .description("Print a link that signs one browser in to the console. It works once, within ten minutes.")
    .option("--json", "print { url, expiresAt }")
    .addHelpText("after", examples("countersign console", 'COUNTERSIGN_TOKEN="$OPS_TOKEN" countersign console'))
    .action(printLink);
}
