import { type Command, InvalidArgumentError, Option } from "commander";
import { parseDecision } from "../../core/chat/command.ts";
import type { ApprovalRecord } from "../../model/api.ts";
import { questionsOf } from "../../model/question.ts";
import { type Decision, GRANT_SCOPES, type GrantScope } from "../../model/terms.ts";
import { examples, operator, printJson } from "../options.ts";

type Output = { json?: boolean };

type ResolveOptions = Output & { reason?: string; grant?: GrantScope };

const SEARCH_LIMIT = 100;

function decision(text: string): Decision {
  const parsed = parseDecision(text);
  if (!parsed) throw new InvalidArgumentError("Give allow-once, allow-always or deny.");
  return parsed;
}

async function pending({ json }: Output): Promise<void> {
  const client = await operator();
  const records: ApprovalRecord[] = [];
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const page = await client.list({ status: "pending", limit: 500, cursor });
    records.push(...page.items);
    cursor = page.nextCursor;
  }
  records.sort((a, b) => Date.parse(a.expiresAt) - Date.parse(b.expiresAt));
  if (json) printJson(records);
  else console.log(records.map((await import("../describe.ts")).listLine).join("\n") || "Nothing is pending.");
}

async function search(text: string, { json }: Output): Promise<void> {
  const { items, nextCursor } = await (await operator()).list({ search: text.trim(), limit: SEARCH_LIMIT });
  if (json) printJson(items);
  else console.log(items.map((await import("../describe.ts")).historyLine).join("\n") || "No request matches.");
  if (nextCursor)
    console.error(`These are the newest ${SEARCH_LIMIT} matches. Give more of the text to find older ones.`);
}

async function resolve(id: string, chosen: Decision, { reason, grant, json }: ResolveOptions): Promise<void> {
  if (grant && chosen !== "allow-once") throw new Error("--grant goes only with allow-once");
  const record = await (await operator()).decide(id.trim(), chosen, reason, { grant });
  if (json) printJson(record);
  else console.log((await import("../describe.ts")).describeOutcome(record));
  if (grant && record.status === "allowed" && !record.grant)
    console.error("warning: No grant was made, since the config no longer permits it");
}

async function answer(id: string, words: string[], { json }: Output): Promise<void> {
  const [client, { readTypedAnswer }] = await Promise.all([operator(), import("../../core/approvals/typed-answer.ts")]);
  const asked = await client.get(id.trim());
  const questions = questionsOf(asked.request);
  if (questions.length === 0) throw new Error(`${asked.shortId} asks no question. Answer it with approvals resolve`);
  const isOneEach = questions.length > 1 && words.length === questions.length;
  const read = readTypedAnswer(questions, words.join(isOneEach ? "\n" : " "));
  if ("problem" in read) throw new Error(read.problem);
  const record = await client.decide(asked.id, "allow-once", undefined, read);
  if (json) printJson(record);
  else console.log((await import("../describe.ts")).describeOutcome(record));
}

async function denyAll(agent: string, { reason, json }: Output & { reason?: string }): Promise<void> {
  const result = await (await operator()).denyAll(agent, reason);
  const { denied } = result;
  if (json) printJson(result);
  else if (denied > 0) console.log(`Denied ${denied} ${denied === 1 ? "request" : "requests"} from ${agent}.`);
  else console.log(`${agent} has nothing waiting that this token may answer.`);
}

export function register(program: Command): void {
  const approvals = program
    .command("approvals")
    .description("See and answer requests, and edit this host's approvals file.")
    .addHelpText("after", examples("countersign approvals pending"));

  approvals
    .command("pending")
    .alias("list")
    .description("List the open requests, nearest deadline first.")
    .option("--json", "print the records")
    .addHelpText("after", examples("countersign approvals pending --json"))
    .action(pending);

  approvals
    .command("search")
    .description("Find open and ended requests, newest first.")
    .argument("<text...>", "part of the request, an id, the reason or an answerer's name, in any letter case")
    .option("--json", "print the records")
    .addHelpText("after", examples("countersign approvals search npm publish"))
    .action((words: string[], output: Output) => search(words.join(" "), output));

  approvals
    .command("show")
    .description("Show a request in full, with its answers and where its cards went.")
    .argument("<id>", "any form of its id")
    .option("--json", "print the record")
    .addHelpText("after", examples("countersign approvals show k7m2xq9d"))
    .action(async (id: string, { json }: Output) => {
      const record = await (await operator()).get(id.trim());
      if (json) printJson(record);
      else console.log((await import("../describe.ts")).describeRecord(record));
    });

  approvals
    .command("resolve")
    .description("Answer a request.")
    .argument("<id>", "any form of its id")
    .argument("<decision>", "allow-once, allow-always or deny", decision)
    .option("--reason <text>", "for the agent, the card and the audit log")
    .addOption(
      new Option("--grant <scope>", "with allow-once: also take this grant, of those that show lists").choices(
        GRANT_SCOPES,
      ),
    )
    .option("--json", "print the record")
    .addHelpText(
      "after",
      examples(
        'countersign approvals resolve k7m2xq9d deny --reason "not on a Friday"',
        "countersign approvals resolve k7m2xq9d allow-once --grant session",
      ),
    )
    .action(resolve);

  approvals
    .command("answer")
    .description("Answer a request's questions.")
    .argument("<id>", "any form of its id")
    .argument(
      "<answer...>",
      "options by the numbers or labels that show lists, or your own words; one for each question",
    )
    .option("--json", "print the record")
    .addHelpText(
      "after",
      examples(
        "countersign approvals answer k7m2xq9d 2",
        'countersign approvals answer k7m2xq9d 1,3 "after the backup"',
      ),
    )
    .action(answer);

  approvals
    .command("deny-all")
    .description("Deny all that one agent has waiting, within what this token may answer.")
    .argument("<agent>", "its id, as show gives it")
    .option("--reason <text>", "for the agent, the cards and the audit log")
    .option("--json", "print the count")
    .addHelpText("after", examples('countersign approvals deny-all builder --reason "it is in a loop"'))
    .action(denyAll);
}
