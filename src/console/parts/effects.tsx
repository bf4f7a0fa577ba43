import type { ReactNode } from "react";
import { groupByEffect } from "../../model/effect-groups.ts";
import type { Cause } from "../../model/findings.ts";
import { type Effect, GRAVE_EFFECTS } from "../../model/terms.ts";
import { Badge, type Tone } from "./badge.tsx";
import { Icon } from "./icon.tsx";
import { Code } from "./visible-text.tsx";

const MEANINGS: Readonly<Record<Effect, string>> = {
  read: "Only reads",
  edit: "Changes files in the project or a temporary folder",
  run: "Runs the project's own code",
  network: "Fetches or installs",
  unknown: "What it does is not known",
  publish: "Others will see it",
  destroy: "Loses work, or changes what is outside the project",
  secret: "Reads a secret, or changes what guards the agent",
};

function EffectBadge({ effect }: { effect: Effect }): ReactNode {
  const isGrave = GRAVE_EFFECTS.includes(effect);
  const tone: Tone = isGrave ? "bad" : effect === "unknown" ? "warn" : "plain";
  return (
    <Badge tone={tone} title={MEANINGS[effect]}>
      {isGrave && <Icon name="alert" label="Grave:" />}
      {effect}
    </Badge>
  );
}

/** What a request does, gravest first, each effect with the words that cause it. */
export function Effects({ causes }: { causes: readonly Cause[] }): ReactNode {
  if (causes.length === 0) return null;
  return (
    <ul className="effects" aria-label="Effects">
      {groupByEffect(causes).map(({ effect, words, more }) => (
        <li key={effect}>
          <EffectBadge effect={effect} />
          {words.map((each) => (
            <Code key={each} text={each} />
          ))}
          {more > 0 && <span className="muted">and {more} more</span>}
        </li>
      ))}
    </ul>
  );
}
