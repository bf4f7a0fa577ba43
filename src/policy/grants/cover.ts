import { type Coverage, type Offer, SCOPE_WORDS } from "../../model/grant.ts";
import { GRANT_SCOPES } from "../../model/terms.ts";
import { isInside } from "./folders.ts";
import type { Need } from "./need.ts";

/** Nobody reads a longer label, or a longer folder's name beside it. */
const MAX_LABEL_LENGTH = 300;

function isWithin({ scope, within }: Coverage, need: Need, folders: (string | undefined)[]): boolean {
  if (scope === "session") return within === need.sessionKey;
  return [need.project, ...folders].every((folder) => isInside(folder, within));
}

/** Whether the grant names this miss, with every effect that it has. Reading is always included. */
export function allows(grant: Coverage, { name, effects }: Coverage["allows"][number]): boolean {
  const allowed = grant.allows.find((each) => each.name === name)?.effects;
  return allowed !== undefined && effects.every((effect) => effect === "read" || allowed.includes(effect));
}

export function isSameSubject(grant: Coverage, other: Pick<Coverage, "agentId" | "kind" | "host" | "tool">): boolean {
  return (["agentId", "kind", "host", "tool"] as const).every((key) => grant[key] === other[key]);
}

/** Those of a requester's grants that together cover each miss, or undefined if one is left. Earlier ones are preferred. */
export function cover<T extends Coverage>(need: Need, grants: readonly T[]): T[] | undefined {
  if (need.answerableBy !== "grant") return undefined;
  const candidates = grants.filter((grant) => isSameSubject(grant, need));
  const used = new Set<T>();
  for (const miss of need.misses) {
    const grant = [...used, ...candidates].find((each) => allows(each, miss) && isWithin(each, need, miss.folders));
    if (!grant) return undefined;
    used.add(grant);
  }
  return [...used];
}

/** The grants that would cover this request, narrowest first. */
export function offersFor(need: Need): Offer[] {
  if (need.answerableBy !== "grant") return [];
  const { agentId, kind, host, tool, misses } = need;
  const names = misses.map(({ name }) => (kind === "exec" ? `${name} …` : name)).join(", ");
  const allowed = misses.map(({ name, effects }) => ({ name, effects }));
  return GRANT_SCOPES.flatMap((scope) => {
    const within = scope === "session" ? need.sessionKey : need.project;
    const label = `${names} ${SCOPE_WORDS[scope]}`;
    if (within === undefined || label.length > MAX_LABEL_LENGTH) return [];
    if (scope === "project" && within.length > MAX_LABEL_LENGTH) return [];
    const coverage = { scope, within, agentId, kind, host, tool, allows: allowed };
    return cover(need, [coverage]) ? { id: scope, label, coverage } : [];
  });
}
