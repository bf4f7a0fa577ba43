import type { Command } from "commander";
import { visibleLine } from "../../base/visible.ts";
import { identityOf } from "../../model/actor.ts";
import type { AwayList } from "../../model/api.ts";
import { examples, operator, printJson } from "../options.ts";

function describeAway({ items }: AwayList): string {
  const names = items.map(
    ({ actor, person }) => person ?? (actor.channel === "token" ? "everyone" : identityOf(actor)),
  );
  return items.length > 0 ? `Away: ${visibleLine([...new Set(names)].join(", "))}.` : "Nobody is away.";
}

async function away({ status, json }: { status?: boolean; json?: boolean }): Promise<void> {
  const client = await operator();
  if (status) {
    const list = await client.whoIsAway();
    return json ? printJson(list) : console.log(describeAway(list));
  }
  const result = await client.away();
  if (json) return printJson(result);
  console.log(`${describeAway(result)} Cards go out with no delay until: countersign back`);
  if (result.released > 0) console.log(`Delayed cards that are now on their way: ${result.released}`);
}

async function back({ json }: { json?: boolean }): Promise<void> {
  const list = await (await operator()).back();
  if (json) printJson(list);
  else console.log(`Your cards wait for their delay again. ${describeAway(list)}`);
}

export function register(program: Command): void {
  program
    .command("away")
    .description("Lift the delay on your chat cards, those already waiting too, until you are back.")
    .option("--status", "only say who is away")
    .option("--json", "print who is away as JSON")
    .addHelpText("after", examples("countersign away", "countersign away --status"))
    .action(away);

  program
    .command("back")
    .description("Let your chat cards wait for their delay again.")
    .option("--json", "print who is still away as JSON")
    .addHelpText("after", examples("countersign back"))
    .action(back);
}
