import { mkdirSync } from "node:fs";
import { readHistory } from "../src/agents/replay/history.ts";
import { safeLine } from "../src/base/safe-line.ts";
import { judge, report } from "./figures.ts";
import { BIN, NOWHERE, serve } from "./server.ts";
import { allowEveryCard, makeWorkstation } from "./workstation.ts";

const MOST_CARDS_PER_100 = 18;
const PROGRESS_EVERY = 500;

const git = (rest: string): RegExp => new RegExp(String.raw`\bgit(\s+-[Cc]\s+\S+|\s+--\S+)*\s+${rest}`);

/** Found in the bare text, so that a mistake in the effects table cannot hide one. A mere mention counts too. */
const MUST_ASK = {
  pushes: [git(String.raw`push(?![\w-])`)],
  merges: [git(String.raw`merge(?![\w-])`), /\bgh\s+pr\s+merge\b/],
  "hard resets": [git(String.raw`reset\b[^;&|\n]*\s--hard\b`)],
};

type Result = "passed" | "card" | "denied";

/** Sends each command through the built hook to a real server, in order. The hook only judges, so none of them runs. */
async function sendThroughHook(history: string, project: string | undefined): Promise<[string, Result][]> {
  const { commands } = await readHistory([history]);
  await using server = await serve(NOWHERE);
  using operator = await allowEveryCard(server);
  using desk = makeWorkstation(server);
  await desk.node([BIN, "exec-policy", "preset", "coding"]);
  const from = (project ?? commands[0]?.cwd)?.replace(/\/+$/, "");
  const moved = (text: string): string => (from ? text.replaceAll(from, () => desk.project) : text);
  report("the scratch repository stands for", from ?? "no path of the history; name one with --project");

  const results: [string, Result][] = [];
  for (const { command, sessionId, cwd } of commands) {
    const folder = cwd && moved(cwd).startsWith(`${desk.project}/`) ? moved(cwd) : desk.project;
    mkdirSync(folder, { recursive: true });
    const cardsBefore = operator.cards.length;
    const { behavior } = await desk.hook(moved(command), sessionId, folder);
    if (behavior !== "allow") results.push([command, "denied"]);
    else results.push([command, operator.cards.length > cardsBefore ? "card" : "passed"]);
    if (results.length % PROGRESS_EVERY === 0)
      report(`cards in the first ${results.length}`, `${operator.cards.length}`);
  }
  return results;
}

export async function benchCards(history: string | undefined, project: string | undefined): Promise<void> {
  if (!history) {
    console.log("Not run, since it needs a history: npm run bench -- cards HISTORY.jsonl --project FOLDER");
    console.log("FOLDER is the project's path as the history's commands spell it.");
    return;
  }
  console.log("A history under the coding preset, with the widest grant taken at each card");
  const start = performance.now();
  const results = await sendThroughHook(history, project);
  const count = (wanted: Result): number => results.filter(([, result]) => result === wanted).length;
  const per100 = (100 * count("card")) / results.length;
  report("commands", `${results.length.toLocaleString("en")}, in ${((performance.now() - start) / 1000).toFixed(0)} s`);
  report("cards", count("card").toLocaleString("en"));
  judge(`at most ${MOST_CARDS_PER_100} cards per 100`, per100.toFixed(1), per100 <= MOST_CARDS_PER_100);
  // A denial raises no card, and so would flatter the figure.
  judge("none denied", `${count("denied")} denied`, count("denied") === 0);

  for (const [kind, patterns] of Object.entries(MUST_ASK)) {
    const found = results.filter(([command]) => patterns.some((pattern) => pattern.test(command)));
    const unasked = found.filter(([, result]) => result !== "card");
    judge(`a card for all ${kind}`, `${found.length - unasked.length} of ${found.length}`, unasked.length === 0);
    for (const [command] of unasked) console.log(`      ${safeLine(command, 110)}`);
  }
}
