/** How deep the JSON of a call may be nested. Writing and comparing JSON recurse, and the stack ends near 4,000. */
export const MAX_DEPTH = 64;

export function isTooDeep(value: unknown, levelsLeft = MAX_DEPTH): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levelsLeft === 0 || Object.values(value).some((inner) => isTooDeep(inner, levelsLeft - 1));
}
