import { safeLine } from "../../base/safe-line.ts";
import { EFFECTS, type Effect } from "../../model/terms.ts";
import type { PresetName } from "../../policy/knobs.ts";
import { quote } from "../../policy/shell/words.ts";
import { type Card, cardsWithGrants, type GrantSettings } from "./cards.ts";
import type { History } from "./history.ts";
import { type Judged, judgeFor, type Trial } from "./judge-history.ts";
import { type Suggestion, suggestEntries } from "./suggest.ts";

const NAME_LENGTH = 60;
const EXAMPLE_LENGTH = 200;

/** Commands that have something in common. Its text is masked and escaped. */
export interface Group {
  name: string;
  /** The gravest. Null if there is none, as with `cd`. */
  effect: Effect | null;
  count: number;
  /** The shortest of the commands. */
  example: string;
}

export interface Report extends Omit<History, "commands"> {
  preset: PresetName;
  commands: number;
  sessions: number;
  passed: number;
  denied: number;
  /** With every card allowed once. */
  cards: number;
  cardsPer100: number;
  withGrants: { cards: number; cardsPer100: number };
  /** With the suggested entries, and no grant. */
  withEntries: { cards: number; cardsPer100: number };
  /** Each of these three has the commonest first. */
  passing: Group[];
  denials: Group[];
  /** Of the cards that remain with grants. A card may have several causes. */
  causes: Group[];
  suggestions: (Suggestion & { command: string })[];
}

interface Member {
  name: string;
  effects: Effect[];
  command: string;
}

const gravest = (effects: Effect[]): Effect | null => EFFECTS.findLast((effect) => effects.includes(effect)) ?? null;

function commonest(members: Member[], top: number): Group[] {
  return [...Map.groupBy(members, ({ name, effects }) => `${gravest(effects)} ${name}`).values()]
    .sort((a, b) => b.length - a.length)
    .slice(0, top)
    .map((same) => {
      const { name, effects, command } = same.reduce((a, b) => (b.command.length < a.command.length ? b : a));
      const example = safeLine(command, EXAMPLE_LENGTH);
      return { name: safeLine(name, NAME_LENGTH), effect: gravest(effects), count: same.length, example };
    });
}

function byReason({ reason, effects, past }: Judged): Member {
  return { name: reason, effects: effects.map(({ effect }) => effect), command: past.command };
}

/** Names a command for the first of its gravest causes, such as `git commit` in `ls && git commit`. */
function byMainCause(judged: Judged): Member {
  const member = byReason(judged);
  const main = judged.effects.find(({ effect }) => effect === gravest(member.effects));
  return { ...member, name: main?.words ?? "" };
}

function byCauses({ judged, causes }: Card): Member[] {
  if (causes.length === 0) return [byReason(judged)];
  return causes.map(({ name, effects }) => ({ name, effects, command: judged.past.command }));
}

/** What a policy would have done with a history. `top` is the length of each list of groups. */
export function replay({ commands, ...unread }: History, trial: Trial, grants: GrantSettings, top: number): Report {
  const judge = judgeFor(trial, commands);
  const history = commands.map((past) => judge(past));
  const { allow = [], ask = [], deny = [] } = Object.groupBy(history, ({ verdict }) => verdict);
  const remaining = cardsWithGrants(history, grants);
  const { entries, passing } = suggestEntries(history, judge);
  const rate = (cards: number): Report["withGrants"] => ({
    cards,
    cardsPer100: Math.round((1000 * cards) / commands.length) / 10,
  });
  const forAgent = trial.agent === undefined ? "" : ` --agent ${quote(trial.agent)}`;
  return {
    preset: trial.preset,
    commands: commands.length,
    sessions: new Set(commands.map(({ sessionId }) => sessionId)).size,
    passed: allow.length,
    denied: deny.length,
    ...rate(ask.length),
    withGrants: rate(remaining.length),
    withEntries: rate(ask.length - passing),
    passing: commonest(allow.map(byMainCause), top),
    denials: commonest(deny.map(byReason), top),
    causes: commonest(remaining.flatMap(byCauses), top),
    suggestions: entries.map((entry) => ({
      ...entry,
      command: `countersign approvals allowlist add ${quote(entry.pattern)}${forAgent}`,
    })),
    ...unread,
  };
}
