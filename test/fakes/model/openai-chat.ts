import { randomUUID } from "node:crypto";
import { type Content, dataEvent, type Entry, type ModelApi, type Reply, textOf } from "./api.ts";

interface Body {
  messages: { role: string; content?: Content }[];
  tools?: unknown[];
}

const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };

const head = (object: string, model: string): object => ({ id: `chatcmpl-${randomUUID()}`, object, created: 1, model });
const finishReason = ({ calls }: Reply): string => (calls.length > 0 ? "tool_calls" : "stop");

function message({ calls, text }: Reply): object {
  if (calls.length === 0) return { role: "assistant", content: text };
  const tool_calls = calls.map(({ id, name, input }, index) => ({
    index,
    id,
    type: "function",
    function: { name, arguments: JSON.stringify(input) },
  }));
  return { role: "assistant", tool_calls };
}

export const openaiChat: ModelApi<Body> = {
  path: /\/chat\/completions$/,
  read: ({ messages }) =>
    messages.flatMap(({ role, content }): Entry[] =>
      role === "user" || role === "tool" ? [{ from: role, text: textOf(content) }] : [],
    ),
  offersTools: ({ tools }) => Boolean(tools?.length),
  whole: (reply, model) => ({
    ...head("chat.completion", model),
    choices: [{ index: 0, message: message(reply), finish_reason: finishReason(reply) }],
    usage,
  }),
  stream(reply, model) {
    const chunk = head("chat.completion.chunk", model);
    return [
      dataEvent({ ...chunk, choices: [{ index: 0, delta: message(reply), finish_reason: null }] }),
      dataEvent({ ...chunk, choices: [{ index: 0, delta: {}, finish_reason: finishReason(reply) }], usage }),
      "data: [DONE]\n\n",
    ];
  },
};
