import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { anthropicMessages } from "./model/anthropic-messages.ts";
import type { ModelApi, Reply } from "./model/api.ts";
import { gemini } from "./model/gemini.ts";
import { openaiChat } from "./model/openai-chat.ts";
import { openaiResponses } from "./model/openai-responses.ts";
import { Script, type Turn } from "./model/script.ts";

const APIS: ModelApi[] = [anthropicMessages, openaiResponses, openaiChat, gemini];
const SMALL_TALK: Reply = { calls: [], text: "OK" };

export interface ScriptedModel {
  /** OpenAI's clients want `/v1` after it. */
  url: string;
  script(...turns: Turn[]): Script;
  close(): void;
}

/** A language model on loopback that makes the tool calls that a test gives it, through any of four vendors' APIs. */
export async function startScriptedModel(): Promise<ScriptedModel> {
  const scripts: Script[] = [];

  /** Plays the script that the user asked for last. */
  function replyTo(api: ModelApi, body: unknown): Reply {
    if (!api.offersTools(body)) return SMALL_TALK;
    const entries = api.read(body);
    for (const [at, { from, text }] of [...entries.entries()].reverse()) {
      const script = scripts.findLast(({ prompt }) => from === "user" && text.includes(prompt));
      if (script) return script.reply(entries.slice(at + 1), body);
    }
    return SMALL_TALK;
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const send = (type: string, text: string): unknown => response.writeHead(200, { "content-type": type }).end(text);
    const [path = ""] = (request.url ?? "").split("?");
    if (/count_?tokens$/i.test(path)) return send("application/json", '{"input_tokens":1,"totalTokens":1}');
    const api = APIS.find((each) => each.path.test(path));
    if (!api || request.method !== "POST") return response.writeHead(404).end();

    const body = (await json(request)) as { model?: string; stream?: boolean };
    const { model = "scripted", stream = path.endsWith(":streamGenerateContent") } = body;
    const reply = replyTo(api, body);
    if (stream) return send("text/event-stream", api.stream(reply, model).join(""));
    return send("application/json", JSON.stringify(api.whole(reply, model)));
  }

  const server = createServer((request, response) => {
    serve(request, response).catch((error: Error) => response.writeHead(400).end(error.message));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    script(...turns) {
      const script = new Script(scripts.length + 1, turns);
      scripts.push(script);
      return script;
    },
    close: () => server.close().closeAllConnections(),
  };
}
