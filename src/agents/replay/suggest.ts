import { mask } from "../../base/mask.ts";
import type { Miss } from "../../model/findings.ts";
import { GRAVE_EFFECTS } from "../../model/terms.ts";
import type { Entry } from "../../policy/approvals-file.ts";
import type { PastCommand } from "./history.ts";
import type { Judged, PastJudge } from "./judge-history.ts";

const MOST_ENTRIES = 8;
/** Each costs a second judging of its commands. */
const MOST_TRIED = 30;
const FEWEST_COMMANDS = 3;
const PUBLISHING_WORDS = ["deploy", "publish", "--push"];
/** Words that mean the same in a pattern and in a shell. A path would depend on where the entry is pasted. */
const PLAIN_NAME = /^\w[\w.+-]*( [\w@][\w.+:@/-]*)*$/;

export interface Suggestion {
  pattern: string;
  /** How many commands have a miss that it passes. */
  commands: number;
}

/** An entry passes its program with any arguments, and those can turn a fetch into an upload or a listing into a deletion. */
const onlyRunsProject = ({ name, effects, grantable }: Miss): boolean =>
  grantable &&
  effects.includes("run") &&
  effects.every((effect) => ["read", "edit", "run"].includes(effect)) &&
  PLAIN_NAME.test(name) &&
  mask(name) === name;

/** `make *` also matches the misses named `make deploy`. */
const isUnder = ({ name }: Miss, entryName: string): boolean => `${name} `.startsWith(`${entryName} `);

const hasMiss = ({ misses }: Judged, name: string): boolean => misses.some((miss) => miss.name === name);

const entryFor = (name: string): Entry => ({ pattern: `${name} *`, kind: "command" });

/** As it would be judged with entries of these names, on a machine that has their programs. */
function withEntries(before: Judged, names: string[], judge: PastJudge): Judged {
  const after = judge(before.past, names.map(entryFor));
  const misses = after.misses.filter(
    (miss) => !(after.notInstalled.includes(miss.name) && names.some((name) => isUnder(miss, name))),
  );
  const passes = misses.length === 0 && after.need?.answerableBy === "grant";
  return { ...after, misses, verdict: passes ? "allow" : after.verdict };
}

/** `mvn test *` would also pass `mvn test deploy`, whether or not the history has it. */
function couldPublish(name: string, past: PastCommand, judge: PastJudge): boolean {
  return PUBLISHING_WORDS.some((word) =>
    judge({ ...past, command: `${name} ${word}` }).effects.some(({ effect }) => GRAVE_EFFECTS.includes(effect)),
  );
}

/** Allowlist entries for the project's own code, and how many commands would pass with all of them. */
export function suggestEntries(history: Judged[], judge: PastJudge): { entries: Suggestion[]; passing: number } {
  const asking = history.filter(({ verdict }) => verdict === "ask");
  const misses = asking.flatMap((judged) => judged.misses.map((miss) => ({ miss, past: judged.past })));
  const candidates = [...Map.groupBy(misses, ({ miss }) => miss.name)]
    .filter(([, uses]) => uses.length >= FEWEST_COMMANDS && uses.every(({ miss }) => onlyRunsProject(miss)))
    .filter(([name, [first]]) => first && !couldPublish(name, first.past, judge))
    .sort(([, a], [, b]) => b.length - a.length)
    .slice(0, MOST_TRIED);

  const entries: Suggestion[] = [];
  const added: string[] = [];
  const passing = new Set<Judged>();
  for (const [name] of candidates) {
    if (entries.length === MOST_ENTRIES) break;
    const matching = asking.filter(({ misses }) => misses.some((miss) => isUnder(miss, name)));
    const tried = matching.map((before) => ({ before, after: withEntries(before, [...added, name], judge) }));
    const passesMore = tried.some(({ before, after }) =>
      before.misses.some((miss) => !onlyRunsProject(miss) && !hasMiss(after, miss.name)),
    );
    const commands = tried.filter(({ before, after }) => hasMiss(before, name) && !hasMiss(after, name)).length;
    if (passesMore || commands < FEWEST_COMMANDS) continue;
    added.push(name);
    entries.push({ pattern: entryFor(name).pattern, commands });
    for (const { before, after } of tried) if (after.verdict === "allow") passing.add(before);
  }
  return { entries, passing: passing.size };
}
