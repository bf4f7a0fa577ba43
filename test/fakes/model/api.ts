export interface ToolCall {
  name: string;
  /** A string makes a call of a free-form tool, which only the Responses API has. */
  input: object | string;
  /** The Responses API groups some tools, such as those of one MCP server. */
  namespace?: string;
}

/** The part of a conversation that a script depends on. */
export type Entry = { from: "user" | "tool"; text: string };

/** The model's turn: calls of tools, or else words. */
export interface Reply {
  calls: (ToolCall & { id: string })[];
  text: string;
}

/** One vendor's wire format. `Body` is the part of a request that is read. */
export interface ModelApi<Body = unknown> {
  path: RegExp;
  /** The conversation, oldest first. */
  read(body: Body): Entry[];
  /** False for an agent's side requests, as for a title or a summary. They quote the prompt, and must not play it. */
  offersTools(body: Body): boolean;
  /** The reply as server-sent events. */
  stream(reply: Reply, model: string): string[];
  /** The reply as one JSON value. */
  whole(reply: Reply, model: string): object;
}

/** Text, or a list of parts of which some are text. */
export type Content = string | { text?: string }[] | null | undefined;

export const textOf = (content: Content): string =>
  typeof content === "string" ? content : (content ?? []).flatMap(({ text }) => text ?? []).join("\n");

export const dataEvent = (data: object): string => `data: ${JSON.stringify(data)}\n\n`;
export const namedEvent = (type: string, data: object = {}): string =>
  `event: ${type}\n${dataEvent({ type, ...data })}`;
