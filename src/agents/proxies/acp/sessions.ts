import { textOr } from "../../../base/shape.ts";
import { isRequest, isResponse, keyOf, type Message, objectOr } from "../messages.ts";
import { QUIRKS, type Quirks } from "./quirks.ts";

export type ToolCall = Record<string, unknown>;

export interface Session {
  cwd?: string;
  /** What the agent has said so far about each tool call that has not ended. */
  calls: Map<unknown, ToolCall>;
  /** Who waits to hear how a tool call ends. */
  onEnd: Map<unknown, (failed: boolean) => void>;
  /** Who waits for a tool call's updates. */
  onUpdate: Map<unknown, () => void>;
  /** The reasons for denials that the agent has not been told. */
  untold: string[];
}

const ENDED = ["completed", "failed", "cancelled"];

/** An update names only the fields that change. */
export const updated = (call: ToolCall | undefined, update: ToolCall): ToolCall => ({
  ...call,
  ...Object.fromEntries(Object.entries(update).filter(([, value]) => value !== null)),
});

/** Follows the conversation for what a permission request leaves out: the agent, the folder and earlier updates. */
export class Sessions {
  quirks: Quirks = {};
  readonly #sessions = new Map<unknown, Session>();
  /** The editor's requests whose replies say something that we need. */
  readonly #awaited = new Map<string, { cwd?: string; sessionId?: unknown }>();

  get(id: unknown): Session {
    const session = this.#sessions.get(id) ?? { calls: new Map(), onEnd: new Map(), onUpdate: new Map(), untold: [] };
    this.#sessions.set(id, session);
    return session;
  }

  fromEditor(message: Message): void {
    if (!isRequest(message)) return;
    const { id, method, params } = message;
    const { sessionId, cwd } = objectOr(params);
    // A session is made, loaded, resumed or forked with its folder.
    if (method === "initialize" || (String(method).startsWith("session/") && cwd))
      this.#awaited.set(keyOf(id), { cwd: textOr(cwd), sessionId });
    if (method === "session/close" || method === "session/delete") this.#sessions.delete(sessionId);
  }

  fromAgent(message: Message): void {
    if (isResponse(message)) this.#onResponse(message);
    if (message.method !== "session/update") return;
    const { sessionId, update } = objectOr(message.params);
    const { sessionUpdate, ...call } = objectOr(update);
    if (sessionUpdate !== "tool_call" && sessionUpdate !== "tool_call_update") return;
    const { calls, onEnd, onUpdate } = this.get(sessionId);
    const earlier = sessionUpdate === "tool_call" ? undefined : calls.get(call.toolCallId);
    calls.set(call.toolCallId, updated(earlier, call));
    onUpdate.get(call.toolCallId)?.();
    if (!ENDED.some((status) => status === call.status)) return;
    onEnd.get(call.toolCallId)?.(call.status !== "completed");
    onEnd.delete(call.toolCallId);
    calls.delete(call.toolCallId);
  }

  #onResponse({ id, result }: Message): void {
    const request = this.#awaited.get(keyOf(id));
    this.#awaited.delete(keyOf(id));
    if (!request || result === undefined) return;
    const { sessionId = request.sessionId, agentInfo } = objectOr(result);
    if (agentInfo) this.quirks = QUIRKS.get(objectOr(agentInfo).name) ?? {};
    if (request.cwd && sessionId) this.get(sessionId).cwd = request.cwd;
  }
}
