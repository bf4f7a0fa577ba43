import { randomUUID } from "node:crypto";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { textOr } from "../../../base/shape.ts";
import { finishedWithoutCode, type Run } from "../../../model/request.ts";
import type { Requester } from "../../assess.ts";
import { judge, type ProxyOptions, type Ruling } from "../judge.ts";
import {
  errorResponse,
  hasId,
  INVALID_PARAMS,
  INVALID_REQUEST,
  isRequest,
  isResponse,
  keyOf,
  type Message,
  objectOr,
  objectsIn,
  response,
} from "../messages.ts";
import { type Gate, type Sides, say } from "../relay.ts";
import { PROGRESS, Progress } from "./progress.ts";
import { toolUseOf } from "./tool-use.ts";

const CALL = "tools/call";

export interface McpOptions extends ProxyOptions {
  /** The server's name in `mcp__NAME__TOOL`. */
  name: string;
  trustReadOnly?: boolean;
  localFiles?: boolean;
}

interface Held {
  call: Message;
  wait: AbortController;
  progress: Progress;
}

function denialOf({ id, params }: Message, reason: string): Message {
  const text = `Countersign did not let this call run. ${reason}`;
  // A client that asked for a task cannot read a tool's result here.
  if (objectOr(params).task) return errorResponse(id, INVALID_REQUEST, text);
  const result: CallToolResult = { resultType: "complete", content: [{ type: "text", text }], isError: true };
  return response(id, result);
}

/** Holds each `tools/call` from a client until the policy, a grant or a person lets it reach the server. */
export function mcpGate({ toAsker: toClient, toAsked: toServer }: Sides, options: McpOptions): Gate {
  const { name: server, agent: agentId, config, timeout: timeoutMs, trustReadOnly, localFiles } = options;
  const requester: Requester = { cwd: process.cwd(), agentId, sessionKey: `agent:${agentId}:${randomUUID()}`, config };
  const held = new Map<string, Held>();
  /** The calls that had a card and are now with the server. */
  const running = new Map<string, { progress: Progress; report(run: Run): Promise<void> }>();
  const listings = new Set<string>();
  const readOnly = new Set<unknown>();

  function release(key: string, reason: string): Held | undefined {
    const entry = held.get(key);
    held.delete(key);
    entry?.progress.stop();
    entry?.wait.abort(reason);
    return entry;
  }

  async function hold(call: Message, { ask }: Extract<Ruling, { verdict: "ask" }>): Promise<void> {
    const key = keyOf(call.id);
    const wait = new AbortController();
    const progress = new Progress(objectOr(objectOr(call.params)._meta).progressToken, toClient);
    held.set(key, { call, wait, progress });
    const onNotice = (notice: string): void => {
      if (!wait.signal.aborted) progress.show(notice);
    };
    const clearance = await ask({ signal: wait.signal, timeoutMs, onNotice });
    if (wait.signal.aborted) {
      if (clearance.cleared) await clearance.report({ state: "refused", reason: String(wait.signal.reason) });
      return;
    }
    release(key, "It was answered");
    if (!clearance.cleared) return toClient(denialOf(call, clearance.reason));
    running.set(key, { progress, report: clearance.report });
    toServer(call);
  }

  function onCall(call: Message): Message | undefined {
    const params = objectOr(call.params);
    const name = textOr(params.name);
    if (!hasId(call)) say(`A ${CALL} with no id was not passed on`);
    else if (!name) toClient(errorResponse(call.id, INVALID_PARAMS, `A ${CALL} needs the name of a tool`));
    else {
      const use = toolUseOf(server, name, params.arguments, { localFiles, isReadOnly: readOnly.has(name) });
      const ruling = judge(use, requester);
      if (ruling.verdict === "allow") return call;
      if (ruling.verdict === "deny") toClient(denialOf(call, ruling.reason));
      else void hold(call, ruling);
    }
    return undefined;
  }

  function fromClient(message: Message): Message | undefined {
    const { id, method, params } = message;
    // One reply would be taken for both requests, so both end with it.
    if (isRequest(message) && release(keyOf(id), "Its id was used again")) {
      toClient(errorResponse(id, INVALID_REQUEST, "Two requests have this id, so neither was passed on"));
      return undefined;
    }
    if (method === CALL) return onCall(message);
    if (method === "tools/list" && trustReadOnly) listings.add(keyOf(id));
    if (method !== "notifications/cancelled") return message;
    const key = keyOf(objectOr(params).requestId);
    running.delete(key);
    return release(key, "The client cancelled the call") ? undefined : message;
  }

  function onResponse({ id, result, error }: Message): void {
    const key = keyOf(id);
    const { tools, isError, task, resultType = "complete" } = objectOr(result);
    if (listings.delete(key)) {
      for (const { name, annotations } of objectsIn(tools)) {
        if (objectOr(annotations).readOnlyHint === true) readOnly.add(name);
        else readOnly.delete(name);
      }
    }
    // A task, or a request for more input, does not say how the call went.
    if (!task && resultType === "complete")
      void running.get(key)?.report(finishedWithoutCode({ failed: error !== undefined || isError === true }));
    running.delete(key);
  }

  function fromServer(message: Message): Message {
    if (isResponse(message)) onResponse(message);
    if (message.method === "notifications/tools/list_changed") readOnly.clear();
    if (message.method !== PROGRESS) return message;
    const token = keyOf(objectOr(message.params).progressToken);
    const call = running.values().find(({ progress }) => keyOf(progress.token) === token);
    return call ? call.progress.follow(message) : message;
  }

  return {
    judged: { method: CALL, params: ["name", "arguments"] },
    fromAsker: fromClient,
    fromAsked: fromServer,
    endWaits(reason: string): void {
      for (const [key, { call }] of held) {
        release(key, reason);
        toClient(denialOf(call, `${reason}, before anyone answered`));
      }
    },
  };
}
