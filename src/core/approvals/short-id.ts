import { randomInt } from "node:crypto";

/** No 0, 1, i, l or o. */
const LETTERS = "23456789abcdefghjkmnpqrstuvwxyz";

/** An id that is easy to type on a phone. */
export async function newShortId(length: number, isTaken: (id: string) => Promise<unknown>): Promise<string> {
  for (;;) {
    const id = Array.from({ length }, () => LETTERS[randomInt(LETTERS.length)]).join("");
    if (!(await isTaken(id))) return id;
  }
}
