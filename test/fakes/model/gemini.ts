import { dataEvent, type Entry, type ModelApi, type Reply } from "./api.ts";

interface Body {
  contents: { role?: string; parts: { text?: string; functionResponse?: { response: object } }[] }[];
  tools?: unknown[];
}

function response({ calls, text }: Reply): object {
  const uses = calls.map(({ id, name, input }) => ({ functionCall: { id, name, args: input } }));
  const parts = uses.length > 0 ? uses : [{ text }];
  return { candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }] };
}

/** A result is an object, usually with one text in `output` or `error`. */
const resultText = (result: object): string =>
  Object.values(result)
    .map((value) => (typeof value === "string" ? value : JSON.stringify(value)))
    .join("\n");

export const gemini: ModelApi<Body> = {
  path: /:(streamG|g)enerateContent$/,
  read: ({ contents }) =>
    contents
      .filter(({ role }) => role !== "model")
      .flatMap(({ parts }) => parts)
      .map(({ text = "", functionResponse }): Entry => {
        return functionResponse
          ? { from: "tool", text: resultText(functionResponse.response) }
          : { from: "user", text };
      }),
  offersTools: ({ tools }) => Boolean(tools?.length),
  whole: response,
  stream: (reply) => [dataEvent(response(reply))],
};
