import type { Part } from "./effects/part.ts";
import { distinctCauses } from "./findings.ts";
import { showWords } from "./shell/words.ts";

const keyOf = ({ name, words }: Part): string => `${name}\0${showWords(words)}`;

/**
 * Refines the parts of a command whose folder is not known, by reading it in the folder where it probably runs. A part
 * that only reads there is taken to only read, and a secret that it would reach there counts. An edit stays `unknown`.
 */
export function refineByLikelyFolder(parts: Part[], inLikelyFolder: Part[]): Part[] {
  const likely = Map.groupBy(inLikelyFolder, keyOf);
  return parts.map((part) => {
    const causes = (likely.get(keyOf(part)) ?? []).flatMap((same) => same.causes);
    const onlyReads = causes.length > 0 && causes.every(({ effect }) => effect === "read");
    const secrets = causes.filter(({ effect }) => effect === "secret");
    return { ...part, causes: distinctCauses(onlyReads ? causes : [...part.causes, ...secrets]) };
  });
}
