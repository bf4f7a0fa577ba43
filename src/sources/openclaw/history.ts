import { z } from "zod";
import type { GatewayConnection } from "./connection.ts";

// Reads one tool call from a session's transcript. What it gives is unredacted, and must not be stored or logged.

const RECENT_MESSAGES = 200;

/** One use of the exec tool. A model may use a call's id again in another run. */
export interface ToolCall {
  sessionKey: string;
  runId: string;
  toolCallId: string;
}

const block = z.object({
  id: z.string().optional(),
  text: z.string().optional(),
  arguments: z.object({ command: z.string() }).optional().catch(undefined),
});

const message = z.object({
  role: z.string(),
  toolCallId: z.string().optional(),
  isError: z.boolean().optional(),
  content: z.array(block).catch([]),
  __openclaw: z.object({ runId: z.string().optional() }).optional(),
});

const history = z.object({
  messages: z.array(message.catch({ role: "unknown", content: [] })),
  sessionInfo: z
    .object({ hasActiveRun: z.boolean().optional(), activeRunIds: z.array(z.string()).nullish() })
    .nullish(),
});

export interface Transcribed {
  /** The command as the model wrote it, while the call has no result. */
  command?: string | undefined;
  result?: { text: string; isError: boolean } | undefined;
  isTurnActive: boolean;
}

export async function readCall(connection: GatewayConnection, call: ToolCall): Promise<Transcribed> {
  const { messages, sessionInfo } = await connection.call(
    "chat.history",
    { sessionKey: call.sessionKey, limit: RECENT_MESSAGES },
    history,
    (refusal) => (refusal.gatewayCode === "INVALID_REQUEST" ? { messages: [] } : undefined),
  );
  const ofRun = messages.filter(({ __openclaw }) => __openclaw?.runId === call.runId);
  const result = ofRun.findLast(({ role, toolCallId }) => role === "toolResult" && toolCallId === call.toolCallId);
  const uses = ofRun.flatMap(({ content }) => content).filter(({ id }) => id === call.toolCallId);
  return {
    command: !result && uses.length === 1 ? uses[0]?.arguments?.command : undefined,
    result: result && { text: result.content.map(({ text }) => text).join(""), isError: result.isError === true },
    isTurnActive: sessionInfo?.hasActiveRun === true && (sessionInfo.activeRunIds?.includes(call.runId) ?? true),
  };
}
