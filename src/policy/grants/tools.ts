import type { PluginRequest } from "../../model/request.ts";

const CODE_WORDS =
  /\b(?:exec|execute|execution|eval|evaluate|repl|interpreter|(?:ba|z|s|pw)?sh|(?:power)?shell|terminal|process|spawn|cmd|commands?|python\d?|(?:java|apple|osa)script|run (?:code|script|js))\b|^run$/;
/** A hook shows a tool's input one field a line. */
const CODE_FIELD = /^(?:commands?|cmd|code|script):/im;
const FILE_WORDS =
  /^(?:read|write|(?:multi |notebook )?edit|apply patch|grep)$|\b(?:read|write|edit|create|move|delete) (?:\w+ )?files?\b/;

/** `mcp__ide__executeCode` is `mcp ide execute code`. */
const wordsOf = (name: string): string => name.replace(/[\W_]+|(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();

/** Whether a tool's name says enough about what it will do. */
export function isGrantableTool({ toolName, detail = "", findings }: PluginRequest): boolean {
  if (!toolName) return false;
  const words = wordsOf(toolName);
  // It runs whatever it is given, as an interpreter does.
  if (CODE_WORDS.test(words) || CODE_FIELD.test(detail)) return false;
  // Unless its requester has judged the path, the file may be a secret or lie outside the project.
  const isJudged = findings?.effects.some(({ effect, words }) => effect !== "unknown" || words !== toolName);
  return isJudged === true || !FILE_WORDS.test(words);
}
