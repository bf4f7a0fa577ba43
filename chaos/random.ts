import { hash } from "node:crypto";

/** Seeded random choices. Each name has its own sequence, so that timing cannot change which values it gets. */
export class SeededRandom {
  readonly #name: string;
  #draws = 0;

  constructor(seed: number, name: string) {
    this.#name = `${seed} ${name}`;
  }

  below(limit: number): number {
    return hash("sha256", `${this.#name} ${this.#draws++}`, "buffer").readUInt32BE() % limit;
  }

  percent(share: number): boolean {
    return this.below(100) < share;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)];
  }

  /** Deals every item in a random order, and then starts again. */
  *deal<T>(items: readonly T[]): Generator<T, never> {
    for (;;) for (const left = [...items]; left.length > 0; ) yield* left.splice(this.below(left.length), 1);
  }
}
