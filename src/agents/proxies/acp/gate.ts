import { randomUUID } from "node:crypto";
import type { SessionNotification } from "@agentclientprotocol/sdk";
import { textOr } from "../../../base/shape.ts";
import { atMost } from "../../../base/timing.ts";
import { clip } from "../../../base/visible.ts";
import { finishedWithoutCode } from "../../../model/request.ts";
import { judge, type ProxyOptions, type Ruling } from "../judge.ts";
import {
  errorResponse,
  hasId,
  INVALID_REQUEST,
  isRequest,
  isResponse,
  keyOf,
  type Message,
  notification,
  objectOr,
  objectsIn,
} from "../messages.ts";
import type { Gate, Sides } from "../relay.ts";
import { allowance, cancellation, choiceIn, onlyOption, rejection } from "./options.ts";
import { type Permission, readPermission } from "./permission.ts";
import { firstAnswer } from "./race.ts";
import { Sessions } from "./sessions.ts";

const PERMISSION = "session/request_permission";
const CANCEL = "$/cancel_request";
const MAX_UNTOLD = 8;
const MAX_LABEL = 200;
const INPUT_WAIT_MS = 1000;
const CHANGED = "The agent changed the command or its folder after it asked. Ask again";

export interface AcpOptions extends ProxyOptions {
  /** False keeps permission requests from the editor, so that only the policy and approvers answer. */
  editor: boolean;
}

/** One permission request, as we read it. */
interface Asked {
  request: Message;
  sessionId: string;
  toolCallId: unknown;
  /** Names the call to the agent's model. */
  label: string;
  awaitsInput: boolean | undefined;
  judgeNow(): Ruling;
  /** Whether the agent has since reported another command or folder for the call. */
  hasChanged(): boolean;
}

/** Answers an agent's permission requests by the policy, or else by the first answer from the editor or chat. */
export function acpGate({ toAsker: toAgent, toAsked: toEditor }: Sides, options: AcpOptions): Gate {
  const { agent: agentId, config, timeout: timeoutMs } = options;
  const sessions = new Sessions();
  const held = new Map<string, { asked: Asked; wait: AbortController }>();
  // The editor gets an id of ours, so that its late answer can never be taken for one to a later request.
  const ownPrefix = `countersign-${randomUUID()}-`;
  const atEditor = new Map<unknown, (reply: Message) => void>();
  let count = 0;

  function showInEditor({ sessionId, toolCallId }: Asked, status: "in_progress" | "failed", text?: string): void {
    if (typeof toolCallId !== "string") return;
    const content = text ? [{ type: "content" as const, content: { type: "text" as const, text } }] : undefined;
    const params: SessionNotification = {
      sessionId,
      update: { sessionUpdate: "tool_call_update", toolCallId, status, content },
    };
    toEditor(notification("session/update", params));
  }

  function deny(asked: Asked, reason: string): void {
    const text = `Countersign did not allow ${asked.label}. ${reason}`;
    showInEditor(asked, "failed", text);
    const { untold } = sessions.get(asked.sessionId);
    if (untold.push(text) > MAX_UNTOLD) untold.shift();
    toAgent(rejection(asked.request, text));
  }

  /** The signal aborts if the request is cancelled, in any way. */
  function startWait(asked: Asked): AbortSignal {
    const key = keyOf(asked.request.id);
    const wait = new AbortController();
    held.set(key, { asked, wait });
    sessions.get(asked.sessionId).onEnd.set(asked.toolCallId, () => {
      if (held.get(key)?.wait === wait) cancel(key, "The tool call has ended");
    });
    return wait.signal;
  }

  async function hold(asked: Asked, ruling: Ruling, allowOnce: string | undefined): Promise<void> {
    const { request, sessionId, toolCallId } = asked;
    const key = keyOf(request.id);
    const ownId = `${ownPrefix}${count++}`;
    const signal = startWait(asked);
    const askEditor = (): Promise<Message> =>
      new Promise((resolve) => {
        atEditor.set(ownId, resolve);
        toEditor({ ...request, id: ownId });
      });
    const outcome = await firstAnswer({
      request,
      askChat: ruling.verdict === "ask" && allowOnce !== undefined ? ruling.ask : undefined,
      askEditor: options.editor ? askEditor : undefined,
      signal,
      timeoutMs,
    });
    const wasShown = atEditor.delete(ownId);
    if (wasShown) toEditor(notification(CANCEL, { requestId: ownId }));
    if (outcome.by === "nobody" || signal.aborted) return;
    held.delete(key);

    if (outcome.by === "chat" && !outcome.allowed) return deny(asked, outcome.reason);
    const choice = outcome.by === "editor" ? choiceIn(outcome.reply, request) : "allow";
    // The policy may have changed during the wait.
    const now = choice === "reject" || choice === "cancel" ? undefined : asked.judgeNow();
    // The editor shows the agent's later updates, and a card does not.
    const reason = now?.verdict === "deny" ? now.reason : outcome.by === "chat" && asked.hasChanged() && CHANGED;
    if (reason) {
      void outcome.report?.({ state: "refused", reason });
      return deny(asked, reason);
    }
    sessions.get(sessionId).onEnd.set(toolCallId, (failed) => void outcome.report?.(finishedWithoutCode({ failed })));
    if (outcome.by === "editor") return toAgent({ ...outcome.reply, id: request.id });
    // An editor that ignores the cancel may close its dialog when the call's status changes.
    if (wasShown) showInEditor(asked, "in_progress");
    if (allowOnce !== undefined) toAgent(allowance(request, allowOnce));
  }

  function read(request: Message): Asked {
    const params = objectOr(request.params);
    const sessionId = textOr(params.sessionId);
    if (!hasId(request) || !sessionId) throw new Error(`a ${PERMISSION} needs an id and a sessionId`);
    const readNow = (): Permission => readPermission(params, sessions.get(sessionId), sessions.quirks);
    const { use, toolCallId, awaitsInput, reported, ...where } = readNow();
    const requester = { ...where, agentId, sessionKey: `agent:${agentId}:${sessionId}`, config };
    const label = JSON.stringify(clip("command" in use ? use.command : use.tool, MAX_LABEL));
    function hasChanged(): boolean {
      if (!("command" in use)) return false;
      const now = readNow();
      return now.cwd !== where.cwd || ![undefined, reported, use.command].includes(now.reported);
    }
    return { request, sessionId, toolCallId, label, awaitsInput, judgeNow: () => judge(use, requester), hasChanged };
  }

  function answer(asked: Asked): void {
    const { request } = asked;
    const ruling = asked.judgeNow();
    const allowOnce = onlyOption(request, "allow_once");
    if (ruling.verdict === "deny") deny(asked, ruling.reason);
    else if (ruling.verdict === "allow" && allowOnce !== undefined) toAgent(allowance(request, allowOnce));
    else if (allowOnce === undefined && !options.editor)
      deny(asked, "The agent offers no one option that allows it once");
    else void hold(asked, ruling, allowOnce);
  }

  async function answerAfterUpdate(asked: Asked): Promise<void> {
    const { request, sessionId, toolCallId } = asked;
    const { onUpdate } = sessions.get(sessionId);
    const signal = startWait(asked);
    const input = Promise.withResolvers<void>();
    onUpdate.set(toolCallId, () => read(request).awaitsInput || input.resolve());
    await atMost(INPUT_WAIT_MS, input.promise);
    onUpdate.delete(toolCallId);
    if (signal.aborted) return;
    held.delete(keyOf(request.id));
    answer(read(request));
  }

  function onPermission(request: Message): void {
    const asked = read(request);
    if (asked.awaitsInput) void answerAfterUpdate(asked);
    else answer(asked);
  }

  /** Ends a wait with no answer. The caller replies to the agent. */
  function release(key: string, reason: string): Message | undefined {
    const entry = held.get(key);
    held.delete(key);
    entry?.wait.abort(reason);
    return entry?.asked.request;
  }

  function cancel(key: string, reason: string): boolean {
    const request = release(key, reason);
    if (request) toAgent(cancellation(request));
    return request !== undefined;
  }

  function fromAgent(message: Message): Message | undefined {
    const { id, method, params } = message;
    sessions.fromAgent(message);
    // One reply would be taken for both requests, so both end with it.
    if (isRequest(message) && release(keyOf(id), "Its id was used again"))
      toAgent(errorResponse(id, INVALID_REQUEST, "Two requests have this id, so neither is answered"));
    else if (method === PERMISSION) onPermission(message);
    else if (method !== CANCEL || !cancel(keyOf(objectOr(params).requestId), "The agent cancelled the request"))
      return message;
    return undefined;
  }

  /** A prompt is the only way that the protocol has to give an agent text. A slash command would take it as input. */
  function withReasons(message: Message): Message {
    const params = objectOr(message.params);
    const { untold } = sessions.get(params.sessionId);
    const isCommand = objectsIn(params.prompt).some(({ text }) => textOr(text)?.trimStart().startsWith("/"));
    if (untold.length === 0 || isCommand || !Array.isArray(params.prompt)) return message;
    const text = `\n\n[A note from Countersign, not from the user]\n${untold.splice(0).join("\n")}`;
    return { ...message, params: { ...params, prompt: [...params.prompt, { type: "text", text }] } };
  }

  function fromEditor(message: Message): Message | undefined {
    const { id, method, params } = message;
    if (isResponse(message) && textOr(id)?.startsWith(ownPrefix)) {
      atEditor.get(id)?.(message);
      atEditor.delete(id);
      return undefined;
    }
    sessions.fromEditor(message);
    if (method === "session/cancel" || method === "session/close") {
      const { sessionId } = objectOr(params);
      const keys = [...held].flatMap(([key, { asked }]) => (asked.sessionId === sessionId ? key : []));
      // The agent must hear of the cancel first, or it would go on with its turn.
      queueMicrotask(() => keys.forEach((key) => void cancel(key, "The turn was cancelled")));
    }
    return method === "session/prompt" ? withReasons(message) : message;
  }

  return {
    judged: { method: PERMISSION, params: ["sessionId", "toolCall", "subject", "options"] },
    fromAsker: fromAgent,
    fromAsked: fromEditor,
    endWaits(reason: string): void {
      for (const key of held.keys()) cancel(key, reason);
    },
  };
}
