import { randomUUID } from "node:crypto";
import type { Entry, Reply, ToolCall } from "./api.ts";

/** One call, or several that the model makes at once. */
export type Turn = ToolCall | ToolCall[];

/** The tool calls that the model makes in answer to one prompt. */
export class Script {
  /** Give this to the agent, or to a subagent, and the model plays the script. */
  readonly prompt: string;
  /** What the model says after its last call. */
  readonly lastWords: string;
  /** The result of each call so far, as the agent told it to the model. */
  heard: string[] = [];
  /** Whether the model has heard every result. */
  finished = false;
  /** The body of the agent's latest request, which lists its tools. */
  request: unknown;
  readonly #turns: ToolCall[][];

  constructor(number: number, turns: Turn[]) {
    this.prompt = `Play script ${number} now`;
    this.lastWords = `Script ${number} is finished`;
    this.#turns = turns.map((turn) => [turn].flat());
  }

  /** The place in the script comes from the conversation alone, so a request that is retried gets the same calls. */
  reply(sincePrompt: Entry[], request: unknown): Reply {
    this.request = request;
    this.heard = sincePrompt.filter(({ from }) => from === "tool").map(({ text }) => text);
    let made = 0;
    for (const turn of this.#turns) {
      made += turn.length;
      if (made > this.heard.length) return { calls: turn.map((call) => ({ ...call, id: callId() })), text: "" };
    }
    this.finished = true;
    return { calls: [], text: this.lastWords };
  }
}

const callId = (): string => `call_${randomUUID().replaceAll("-", "")}`;
