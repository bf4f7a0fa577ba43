import type { Config } from "../../config/config.ts";
import { identityOf } from "../../model/actor.ts";
import type { Vote } from "../../model/approval.ts";
import { agreeing } from "../../model/question.ts";
import type { Decision } from "../../model/terms.ts";
import { personOf } from "./approvers.ts";

const STRENGTH: Readonly<Record<Decision, number>> = { deny: 0, "allow-once": 1, "allow-always": 2 };

/** A reload may have renamed a person or moved an id since the earlier vote, and that must not make one person two. */
function isSamePerson(config: Config, earlier: Vote, vote: Vote): boolean {
  if (identityOf(earlier.actor) === identityOf(vote.actor)) return true;
  return vote.person !== null && [earlier.person, personOf(config, earlier.actor)].includes(vote.person);
}

/**
 * The votes with this one cast, or undefined if it changes nothing. A person has one vote, and can only weaken it,
 * so neither the order of their answers nor a replayed one matters.
 */
export function cast(config: Config, votes: readonly Vote[], vote: Vote): Vote[] | undefined {
  const earlier = votes.find((other) => isSamePerson(config, other, vote));
  if (!earlier) return [...votes, vote];
  if (STRENGTH[vote.decision] >= STRENGTH[earlier.decision]) return undefined;
  return votes.map((other) => (other === earlier ? vote : other));
}

/** One deny decides. Otherwise it takes a quorum that agrees, and the weakest allow wins. */
export function tally(votes: readonly Vote[], quorum: number): Decision | undefined {
  const [weakest] = votes.map(({ decision }) => decision).sort((a, b) => STRENGTH[a] - STRENGTH[b]);
  return weakest === "deny" || agreeing(votes) >= quorum ? weakest : undefined;
}
