import type { Command } from "commander";
import type { GrantRecord } from "../../model/api.ts";
import { examples, operator, printJson } from "../options.ts";

type Output = { json?: boolean };

async function list({ json }: Output): Promise<void> {
  const { items } = await (await operator()).grants();
  if (json) printJson(items);
  else
    console.log(
      items.map((await import("../describe-grant.ts")).describeGrant).join("\n\n") || "No grant is in force.",
    );
}

async function revoke(typed: string, { json }: Output): Promise<void> {
  const id = typed.trim();
  // With no id, the call's path would be that of revoking all.
  if (!/\w/.test(id)) throw new Error("Give a grant's id, or all. To list them: countersign grants");
  const client = await operator();
  const ended: GrantRecord[] =
    id.toLowerCase() === "all" ? (await client.revokeAllGrants()).items : [await client.revokeGrant(id)];
  if (json) printJson(ended);
  else
    console.log(
      ended.map((await import("../describe-grant.ts")).revokedLine).join("\n") || "No grant that allows is in force.",
    );
}

export function register(program: Command): void {
  const grants = program
    .command("grants")
    .description("List and end grants and session overrides.")
    .addHelpText("after", examples("countersign grants", "countersign grants revoke all"));

  grants
    .command("list", { isDefault: true })
    .description("List those in force, newest first, with their use. This is the default.")
    .option("--json", "print the records")
    .addHelpText("after", examples("countersign grants list --json"))
    .action(list);

  grants
    .command("revoke")
    .description("End one, or all that allow. An override that denies is ended only by its id.")
    .argument("<id>", "a grant's id, or all")
    .option("--json", "print the records of those that ended")
    .addHelpText("after", examples("countersign grants revoke all"))
    .action(revoke);
}
