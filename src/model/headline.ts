import { mask } from "../base/mask.ts";
import { clip } from "../base/visible.ts";
import { groupByEffect } from "./effect-groups.ts";
import { excerptOf } from "./excerpt.ts";
import type { Cause } from "./findings.ts";
import { projectNamedBy } from "./grant-entries.ts";
import { type ApprovalRequest, agentOf, type FileChange, type PluginRequest } from "./request.ts";
import { type Effect, GRAVE_EFFECTS } from "./terms.ts";

/** An approval, or its record in the API. */
export interface Assessed {
  request: ApprovalRequest;
  effects?: readonly Cause[] | undefined;
}

/** Together, so that what the agent wants is within the start of a notification whatever it is called. */
const NAMES_LENGTH = 48;
const NAME_LENGTH = 18;
const SUBJECT_LENGTH = 80;

const VERBS: Readonly<Partial<Record<Effect, string>>> = {
  network: "use the network",
  publish: "publish",
  destroy: "do something destructive",
  secret: "touch a secret or safeguard",
};

const NOT_IN_A_NAME = /[[^\p{L}\p{M}\p{Nd}._\/@+‹›\-]\p{Default_Ignorable_Code_Point}]+/gv;

/** One word, with no space, bracket, colon or symbol, so that a name cannot pass for the rest of the sentence. */
const asName = (text: string | undefined, length: number): string =>
  clip(mask(text ?? "").replace(NOT_IN_A_NAME, "_"), length);

/** The names that a headline has for a request. Each may be empty, shortened or altered. */
export function namesOf(request: ApprovalRequest): Record<"agent" | "project" | "branch", string> {
  const agent = asName(agentOf(request), NAME_LENGTH);
  const project = asName(projectNamedBy(request)?.split(/[\\/]/).findLast(Boolean), NAME_LENGTH);
  return { agent, project, branch: asName(request.branch, NAMES_LENGTH - agent.length - project.length) };
}

const isCritical = (request: ApprovalRequest): boolean => request.kind === "plugin" && request.severity === "critical";

/** Whether its card should stand out. */
export function isGrave({ request, effects = [] }: Assessed): boolean {
  return isCritical(request) || effects.some(({ effect }) => GRAVE_EFFECTS.includes(effect));
}

/** Whether the title only repeats the tool's name, as a hook's does. */
export const hasStockTitle = ({ title, toolName }: PluginRequest): boolean => title === `Use ${toolName}`;

/** Whether the title is only the first question, or the beginning of it. */
export function titleRepeatsQuestion({ title, questions }: PluginRequest): boolean {
  const text = questions?.[0]?.text;
  return title === text || (title.endsWith("…") && text?.startsWith(title.slice(0, -1)) === true);
}

/** What the agent wants to do. The verb is our own words, and the subject is the requester's. */
interface Intent {
  verb: string;
  subject: string;
}

function intentOfChanges(changes: FileChange[]): Intent {
  const types = new Set(changes.map(({ type }) => type));
  const [type] = types;
  return {
    verb: `${types.size === 1 ? type : "change"} ${changes.length === 1 ? "a file" : `${changes.length} files`}`,
    subject: changes.map(({ path }) => path.split("/").at(-1)).join(", "),
  };
}

export function intentOf({ request, effects = [] }: Assessed): Intent {
  const [gravest] = groupByEffect(effects);
  const verb = gravest && VERBS[gravest.effect];
  if (request.kind === "exec") {
    return { verb: verb ?? "run", subject: (verb && gravest.words.join(", ")) || request.command };
  }
  const title = hasStockTitle(request) ? `${request.toolName}` : request.title;
  if (verb && (GRAVE_EFFECTS.includes(gravest.effect) || !isCritical(request))) {
    return { verb, subject: gravest.words.join(", ") || title };
  }
  if (isCritical(request)) return { verb: "take a critical action", subject: title };
  return request.changes ? intentOfChanges(request.changes) : { verb: "use a tool", subject: title };
}

/**
 * Who wants what, on one line that is masked and escaped: `builder in shop (main) wants to publish: git push`.
 * It may be clipped, so it is not enough to base an allow on.
 */
export function headlineOf(assessed: Assessed, { ended = false } = {}): string {
  const { request } = assessed;
  const { agent, project, branch } = namesOf(request);
  const who = `${agent || "An agent"}${project && ` in ${project}`}${branch && ` (${branch})`}`;
  const question = request.kind === "plugin" && !isGrave(assessed) ? request.questions?.[0] : undefined;
  if (question) return `${who} ${ended ? "asked" : "asks"}: ${excerptOf(request, question.text, SUBJECT_LENGTH)}`;
  const { verb, subject } = intentOf(assessed);
  return `${who} ${ended ? "asked" : "wants"} to ${verb}: ${excerptOf(request, subject, SUBJECT_LENGTH)}`.trimEnd();
}
