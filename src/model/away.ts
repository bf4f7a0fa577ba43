import type { Actor } from "./actor.ts";

/** Someone has said that they are away from the desk, so their cards wait for no delay. */
export interface Away {
  actor: Actor;
  since: number;
}
