import type { Places } from "./paths.ts";
import { SAMPLE_NAMES } from "./sensitive.ts";
import { ANY, FOUND, fits, listOf, ONE, STAR } from "./values.ts";

const MAX_MATCHES = 1000;

export const isGlob = (text: string): boolean => text.includes(STAR) || text.includes(ONE);
export const asWritten = (text: string): string => text.replaceAll(STAR, "*").replaceAll(ONE, "?");

/**
 * The paths that a glob may match, and perhaps a few more: case is ignored, and `[…]` stands for any character.
 * Past the limit, one path with FOUND stands for them all.
 */
export function matchGlob(pattern: string, folder: string, places: Places): string[] {
  const { disk } = places;
  const namesIn = (prefix: string): string[] => {
    const real = places.locate(prefix, folder);
    return real === undefined ? [ANY] : disk.visible ? disk.namesIn(real) : listOf(SAMPLE_NAMES);
  };
  // In zsh, `***/` follows links to any depth.
  if (pattern.includes(`${STAR.repeat(3)}/`)) return [ANY];
  const pieces = pattern.split("/");
  let paths = [""];
  for (const [at, piece] of pieces.entries()) {
    const slash = at < pieces.length - 1 ? "/" : "";
    if (!isGlob(piece)) {
      paths = paths.map((path) => path + piece + slash);
      continue;
    }
    const mayBeFolder = (path: string): boolean =>
      !disk.visible || disk.kindOf(places.locate(path, folder) ?? "") !== "file";
    const matchesIn = (prefix: string): string[] =>
      // Before version 5.2, bash lets `.*` match `..`.
      [...namesIn(prefix), ...(slash ? [".."] : [])]
        .filter((name) => name === ANY || piece.startsWith(".") || !name.startsWith("."))
        .filter((name) => name === ANY || fits(piece.toLowerCase(), name.toLowerCase(), STAR))
        .map((name) => prefix + name + slash)
        .filter((path) => !slash || mayBeFolder(path));
    // In zsh, `**/` is any number of folders. The list grows as it is read.
    if (piece === STAR + STAR && slash) {
      for (const path of paths) if (paths.length <= MAX_MATCHES && !path.includes(ANY)) paths.push(...matchesIn(path));
    } else paths = paths.flatMap(matchesIn);

    if (paths.length > MAX_MATCHES) {
      const fixed = pieces.slice(0, pieces.findIndex(isGlob));
      const hasFlag = fixed.length === 0 && paths.some((path) => path.startsWith("-"));
      return [hasFlag || pattern.includes("..") ? ANY : [...fixed, FOUND, asWritten(pieces.at(-1) ?? "")].join("/")];
    }
  }
  return paths.length > 0 && disk.visible ? paths.sort() : [asWritten(pattern), ...paths];
}
