import { randomUUID } from "node:crypto";
import { type Content, type Entry, type ModelApi, namedEvent, type Reply, textOf } from "./api.ts";

interface Body {
  messages: { role: string; content: string | { type: string; text?: string; content?: Content }[] }[];
  tools?: unknown[];
  output_config?: { format?: unknown };
}

type Block = { type: "text"; text: string } | { type: "tool_use"; id: string; name: string; input: unknown };

const usage = { input_tokens: 1, output_tokens: 1 };

function message({ calls, text }: Reply, model: string): { content: Block[]; stop_reason: string } & object {
  const uses = calls.map(({ id, name, input }): Block => ({ type: "tool_use", id, name, input }));
  return {
    ...{ id: `msg_${randomUUID()}`, type: "message", role: "assistant", model, usage },
    content: uses.length > 0 ? uses : [{ type: "text", text }],
    stop_reason: uses.length > 0 ? "tool_use" : "end_turn",
  };
}

/** A block starts empty, and a delta fills it. */
function blockEvents(block: Block, index: number): string[] {
  const [empty, delta] =
    block.type === "text"
      ? [{ text: "" }, { type: "text_delta", text: block.text }]
      : [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(block.input) }];
  return [
    namedEvent("content_block_start", { index, content_block: { ...block, ...empty } }),
    namedEvent("content_block_delta", { index, delta }),
    namedEvent("content_block_stop", { index }),
  ];
}

export const anthropicMessages: ModelApi<Body> = {
  path: /\/messages$/,
  read: ({ messages }) =>
    messages
      .filter(({ role }) => role === "user")
      .flatMap(({ content }) => (typeof content === "string" ? [{ type: "text", text: content }] : content))
      .map((block): Entry => {
        if (block.type === "tool_result") return { from: "tool", text: textOf(block.content) };
        return { from: "user", text: block.text ?? "" };
      }),
  offersTools: ({ tools, output_config }) => Boolean(tools?.length) && !output_config?.format,
  whole: message,
  stream(reply, model) {
    const { content, stop_reason, ...head } = message(reply, model);
    return [
      namedEvent("message_start", { message: { ...head, content: [] } }),
      ...content.flatMap(blockEvents),
      namedEvent("message_delta", { delta: { stop_reason }, usage }),
      namedEvent("message_stop"),
    ];
  },
};
