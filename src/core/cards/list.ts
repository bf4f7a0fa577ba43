import { safeLine } from "../../base/safe-line.ts";
import { clip } from "../../base/visible.ts";
import type { Adapter, Block, Message } from "../../channel/index.ts";
import type { Approval } from "../../model/approval.ts";
import { isGrave } from "../../model/headline.ts";
import type { AgentQueue, ListChoice } from "../../model/list.ts";
import { agentOf } from "../../model/request.ts";
import type { Queue } from "../../store/lists.ts";
import { field, text } from "./blocks.ts";
import { summaryOf } from "./content.ts";
import { canEdit } from "./outcomes.ts";

const MOST_LINES = 10;
const LINE_LENGTH = 60;
const MOST_AGENTS = 5;
const MOST_COUNTED = 999;

export const CLOSED_LIST: Message = {
  blocks: [text("📋 Nothing more is queued. Each request has had its card, or has ended.")],
  actions: [],
};

/** What a list's button asks for. It names its request or agent itself, so an edit of the list cannot change that. */
export type ListAction =
  | { name: "show"; id: string }
  /** `id` is of one of the agent's requests. `through` spares those raised after the list was read. */
  | { name: "denyall"; id: string; through?: number; reason?: string };

export function decodeListToken(token: string): ListAction | undefined {
  const [, letter, id, through] = /^([SD])(\w{8})([\da-z]{0,7})$/.exec(token) ?? [];
  if (letter === "S" && id && !through) return { name: "show", id };
  return letter === "D" && id && through ? { name: "denyall", id, through: Number.parseInt(through, 36) } : undefined;
}

/** How much of a queue to read, so that every line and every agent can have a button. */
export function listLimits({ capabilities }: Adapter): {
  agents: number;
  lines: (agents: number) => number;
  counted: number;
} {
  const buttons = capabilities?.choices?.count ?? Number.POSITIVE_INFINITY;
  return {
    agents: Math.max(1, Math.min(MOST_AGENTS, Math.floor(buttons / 2))),
    lines: (agents) => Math.min(MOST_LINES, buttons - agents),
    counted: MOST_COUNTED,
  };
}

export function agentName({ request }: Approval): string {
  return safeLine(agentOf(request) ?? "", 40) || "(no name)";
}

const leadOf = ({ first }: AgentQueue<Approval>): Approval => first[0] as Approval;

export function listChoices({ agents, through }: Queue, { capabilities }: Adapter): ListChoice[] {
  const { count = 0, labelLength = 0 } = capabilities?.choices ?? {};
  const shows = agents
    .flatMap(({ first }) => first)
    .map(({ shortId }) => ({ subject: `request ${shortId}`, label: `Show ${shortId}`, token: `S${shortId}` }));
  const denials = agents.map(leadOf).map((lead) => ({
    subject: `agent ${JSON.stringify(agentOf(lead.request) ?? null)}`,
    label: `Deny all from ${agentName(lead)}`,
    token: `D${lead.shortId}${through.toString(36)}`,
  }));
  return [...shows, ...denials].slice(0, count).map((each) => ({ ...each, label: clip(each.label, labelLength) }));
}

/**
 * The choices for an edit of a message whose choices are numbered. A reaction says only which number was picked, so
 * each number keeps its subject for as long as the message stands.
 */
export function keepNumbers(posted: readonly ListChoice[], wanted: readonly ListChoice[]): ListChoice[] {
  return posted.map(
    (old) => wanted.find(({ subject }) => subject === old.subject) ?? { ...old, label: "(no longer listed)" },
  );
}

/** Whether numbered choices have gone so stale that the list should be posted anew. */
export function areWornOut(posted: readonly ListChoice[], wanted: readonly ListChoice[]): boolean {
  const missing = wanted.filter(({ subject }) => !posted.some((old) => old.subject === subject));
  return missing.length * 2 > wanted.length || missing.some(({ subject }) => subject.startsWith("agent "));
}

function lineOf(approval: Approval): Block {
  return field(`${isGrave(approval) ? "🔴 " : ""}${approval.shortId}`, summaryOf(approval.request, LINE_LENGTH));
}

function groupBlocks(group: AgentQueue<Approval>, lines: number): Block[] {
  const { count, hasMore, first } = group;
  return [
    field("Agent", `${agentName(leadOf(group))}, ${hasMore ? "over " : ""}${count} queued`),
    ...first.slice(0, lines).map(lineOf),
  ];
}

/** A list has no actions, and shows only the start of each request: nothing is allowed from it. */
export function renderList(
  { agents, hasMoreAgents }: Queue,
  choices: readonly ListChoice[],
  adapter: Adapter,
): Message {
  const total = agents.reduce((sum, { count }) => sum + count, 0);
  const isMore = hasMoreAgents || agents.some(({ hasMore }) => hasMore);
  const [prefix] = adapter.commandPrefixes;
  const heading = `📋 ${isMore ? "Over " : ""}${total} more ${total === 1 && !isMore ? "request is" : "requests are"} queued`;
  const withLines = (lines: number): Message => ({
    blocks: [
      { type: "heading", text: heading },
      ...agents.flatMap((group) => groupBlocks(group, lines)),
      ...(hasMoreAgents ? [text("Other agents have requests queued too.")] : []),
      text("Their cards follow as you answer."),
      ...(canEdit(adapter) ? [] : [field("This list is not updated. What waits now", `${prefix}pending`)]),
      ...(adapter.capabilities?.notifications ? [] : [field("One card now", `${prefix}show ID`)]),
      ...(choices.length === 0 ? [field("Deny all from its agent", `${prefix}denyall ID`)] : []),
    ],
    actions: [],
    ...(choices.length > 0 && { choices: choices.map(({ label, token }) => ({ label, token })) }),
  });
  let lines = MOST_LINES;
  while (lines > 0 && !adapter.fits(withLines(lines))) lines -= 1;
  return withLines(lines);
}
