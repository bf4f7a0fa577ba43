import type { Decision } from "./terms.ts";

/** Who acted, and where. `channel` is a platform's name, `token` or `source`. */
export interface Actor {
  channel: string;
  id: string;
  name?: string;
  accountId?: string;
  via: "button" | "reaction" | "command" | "api" | "console" | "source";
  /** Set with `api` if the call came from the companion. */
  companion?: boolean;
}

/** As `people` lists it, such as `token:ops`. */
export function identityOf(actor: Pick<Actor, "channel" | "id">): string {
  return `${actor.channel}:${actor.id}`;
}

/** Who gave this decision: everyone whose vote made up a quorum, or the one person who denied it or answered elsewhere. */
export function decidersOf(decision: Decision, actor: Actor, votes: readonly { actor: Actor }[]): Actor[] {
  const isByVote = decision !== "deny" && actor.via !== "source" && votes.length > 1;
  return isByVote ? votes.map((vote) => vote.actor) : [actor];
}
