import { claudeCode } from "./claude-code.ts";
import { codex } from "./codex.ts";
import { copilot } from "./copilot.ts";
import type { Dialect } from "./dialect.ts";
import { gemini } from "./gemini.ts";

/** The agents whose permission prompts the hook can answer. To add one, write its dialect and list it here. */
export const DIALECTS: readonly Dialect[] = [claudeCode, codex, gemini, copilot];

export const dialectNamed = (name: string | undefined): Dialect | undefined =>
  DIALECTS.find((dialect) => dialect.name === name);
