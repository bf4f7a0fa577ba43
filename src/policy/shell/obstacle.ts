/** Something in a command that no allowlist entry can cover, such as a redirection or a loop. */
export interface Obstacle {
  /** Code decides by this. `unknown-syntax` is a node of the parser's that has no description here. */
  kind: "redirection" | "override" | "syntax-error" | "unknown-syntax" | "other";
  /** For people only. It completes "the command has …". */
  text: string;
}

export const obstacle = (text: string, kind: Obstacle["kind"] = "other"): Obstacle => ({ kind, text });

/** Drops repeats, so that each obstacle is reported once. */
export const distinctObstacles = (obstacles: Obstacle[]): Obstacle[] => [
  ...new Map(obstacles.map((each) => [each.text, each])).values(),
];
