import { randomUUID } from "node:crypto";
import { type Content, type Entry, type ModelApi, namedEvent, type Reply, textOf } from "./api.ts";

interface Body {
  input: { type?: string; role?: string; content?: Content; output?: Content; tools?: unknown[] }[];
  tools?: unknown[];
  text?: { format?: unknown };
}

function itemsOf({ calls, text }: Reply): object[] {
  if (calls.length === 0)
    return [
      { type: "message", id: `msg_${randomUUID()}`, role: "assistant", content: [{ type: "output_text", text }] },
    ];
  return calls.map(({ id, input, ...tool }) =>
    typeof input === "string"
      ? { type: "custom_tool_call", call_id: id, ...tool, input }
      : { type: "function_call", call_id: id, ...tool, arguments: JSON.stringify(input) },
  );
}

const response = (reply: Reply, model: string): { id: string; output: object[] } & object => ({
  ...{ object: "response", status: "completed", model, usage: { input_tokens: 1, output_tokens: 1, total_tokens: 2 } },
  id: `resp_${randomUUID()}`,
  output: itemsOf(reply),
});

export const openaiResponses: ModelApi<Body> = {
  path: /\/responses$/,
  read: ({ input }) =>
    input.flatMap((item): Entry[] => {
      if (item.type?.endsWith("_call_output")) return [{ from: "tool", text: textOf(item.output) }];
      return item.role === "user" ? [{ from: "user", text: textOf(item.content) }] : [];
    }),
  // Tools may be listed in an item of the conversation too.
  offersTools: (body) => [body, ...body.input].some(({ tools }) => tools?.length) && !body.text?.format,
  whole: response,
  stream(reply, model) {
    const whole = response(reply, model);
    return [
      namedEvent("response.created", { response: { id: whole.id } }),
      ...whole.output.map((item, output_index) => namedEvent("response.output_item.done", { output_index, item })),
      namedEvent("response.completed", { response: whole }),
    ];
  },
};
