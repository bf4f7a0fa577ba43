import { clip } from "../../base/visible.ts";
import type { Cause, Miss } from "../../model/findings.ts";
import type { Coverage } from "../../model/grant.ts";
import { type ApprovalRequest, agentOf } from "../../model/request.ts";
import { GRAVE_EFFECTS } from "../../model/terms.ts";
import { type Part, readEffects, type Table } from "../effects/effects.ts";
import { isDisplayVariable } from "../shell/shells.ts";
import { asProject, placesOf } from "./folders.ts";
import { isGrantableTool } from "./tools.ts";

/** A longer command is not read, since that would hold up other requests. Its effect is `unknown`. */
const MAX_READ_LENGTH = 16_384;
const CAUSES_PER_EFFECT = 8;
const WORDS_LENGTH = 200;

/** What a request does, and what a grant would have to cover. */
export interface Need extends Pick<Coverage, "agentId" | "kind" | "host" | "tool"> {
  sessionKey: string | undefined;
  project: string | undefined;
  effects: Cause[];
  /** The command's parts, by its text alone. */
  parts: Part[];
  /** One for each name, with the places that it may run in. One that is not known is undefined. */
  misses: (Pick<Miss, "name" | "effects"> & { folders: (string | undefined)[] })[];
  /** The least that can answer it in a person's place. */
  answerableBy: "grant" | "override" | "person";
  /** The requester's approvals file requires the question, or may, so an override does not skip it. */
  strictHost: boolean;
}

export interface ReadOptions {
  /** The user's rows for the table of programs. */
  programs?: Table | undefined;
  /** A home folder that is not in one of the usual places. */
  home?: string | undefined;
}

/** Undefined if the text was not read. */
function partsOf(request: ApprovalRequest, { programs }: ReadOptions): Part[] | undefined {
  if (request.kind === "plugin") return [];
  const { command, project, cwd = project } = request;
  return command.length > MAX_READ_LENGTH ? undefined : readEffects(command, { cwd, project, programs });
}

function causesOf(request: ApprovalRequest, parts: Part[] | undefined): Cause[] {
  const found = [...(request.findings?.effects ?? []), ...(parts ?? []).flatMap(({ causes }) => causes)];
  if (!parts) found.push({ effect: "unknown", words: "a command that is too long to analyse" });
  if (request.kind === "plugin" && found.length === 0)
    found.push({ effect: "unknown", words: request.toolName ?? request.title });
  return [...Map.groupBy(found, ({ effect }) => effect)].flatMap(([effect, causes]) =>
    [...new Set(causes.map(({ words }) => words))]
      .slice(0, CAUSES_PER_EFFECT)
      .map((words) => ({ effect, words: clip(words, WORDS_LENGTH) })),
  );
}

/** With no findings, nothing says what the requester's policy passed, so every part with an effect is a miss. */
function missesOf(request: ApprovalRequest, acting: Part[]): Miss[] {
  if (request.findings) return request.findings.misses;
  if (request.kind === "plugin") return [{ name: request.toolName ?? "", effects: ["unknown"], grantable: true }];
  return acting.map(({ name, causes, grantable }) => ({
    name,
    effects: causes.map(({ effect }) => effect),
    grantable,
  }));
}

/** A hook or `exec` of version 0.1.0 sends a plan, but no findings. */
const isFromFirstRelease = (request: ApprovalRequest): boolean =>
  request.kind === "exec" && request.plan !== undefined && !request.findings;

function needsPerson(request: ApprovalRequest): boolean {
  if (request.findings?.mustAsk) return true;
  if (request.kind === "plugin") return request.severity === "critical";
  // Leaving out Always is that release's only sign of `ask: always`.
  return isFromFirstRelease(request) && request.allowedDecisions?.includes("allow-always") === false;
}

/** Whether the names of its misses say enough about what it will do. */
function isGrantable(request: ApprovalRequest, misses: Miss[], effects: Cause[], parts: Part[]): boolean {
  const all = [...effects.map(({ effect }) => effect), ...misses.flatMap((miss) => miss.effects)];
  if (all.some((effect) => GRAVE_EFFECTS.includes(effect)) || parts.some(({ inline }) => inline)) return false;
  if (misses.length === 0 || misses.some(({ name, grantable }) => !grantable || !name.trim())) return false;
  // Without findings, a warning may tell of anything: a payment, a gateway's hidden variables, leaving a sandbox.
  if (!request.findings && request.warnings?.length) return false;
  if (request.kind === "plugin") return isGrantableTool(request);
  return Object.entries(request.plan?.env ?? {}).every(isDisplayVariable);
}

/** Reads a request's text, and adds what its requester found. It never touches the disk. */
export function needOf(request: ApprovalRequest, options: ReadOptions = {}): Need {
  const exec = request.kind === "exec" ? request : undefined;
  const parts = partsOf(request, options);
  const acting = (parts ?? []).filter(({ causes }) => causes.length > 0);
  const effects = causesOf(request, parts);
  const misses = missesOf(request, acting);
  const partsByName = Map.groupBy(acting, ({ name }) => name);
  const withoutPerson = parts && isGrantable(request, misses, effects, parts) ? "grant" : "override";
  return {
    agentId: agentOf(request) ?? null,
    kind: request.kind,
    host: exec?.host ?? null,
    tool: request.kind === "plugin" ? JSON.stringify([request.pluginId, request.toolName]) : null,
    sessionKey: request.sessionKey || undefined,
    project: asProject(request.project ?? exec?.cwd, options.home),
    effects,
    parts: parts ?? [],
    misses: [...Map.groupBy(misses, ({ name }) => name)].map(([name, same]) => ({
      name,
      effects: [...new Set(same.flatMap((miss) => miss.effects))],
      // The requester may name a part otherwise than we do, and then it could be any of them.
      folders: (partsByName.get(name) ?? acting).flatMap(placesOf),
    })),
    // The deny and ask lists cannot be tried on a text that was not read.
    answerableBy: !parts || needsPerson(request) ? "person" : withoutPerson,
    strictHost: request.findings?.strictHost === true || isFromFirstRelease(request),
  };
}
