import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import { startScriptedModel } from "../fakes/model.ts";
import { startGateway } from "./gateway.ts";

/**
 * A real gateway whose agent is the scripted model, and asks before it runs a command. Each section of `extraConfig`
 * replaces the one here. Share one in a file: it is slow to start.
 */
export async function startAgentGateway(extraConfig = {}) {
  const model = await startScriptedModel();
  const provider = {
    baseUrl: `${model.url}/v1`,
    api: "openai-completions",
    apiKey: "dummy",
    models: [{ id: "scripted", name: "Scripted", contextWindow: 200_000, maxTokens: 4096 }],
  };
  const gateway = await startGateway({
    models: { providers: { scripted: provider } },
    agents: { defaults: { model: { primary: "scripted/scripted" }, skipBootstrap: true } },
    tools: { toolSearch: false, exec: { mode: "ask" } },
    ...extraConfig,
  });

  /**
   * Starts a web chat turn in which the model makes these tool calls, such as `{ name: "exec", input: { command } }`.
   * `results()` waits for the turn's end, and gives what the agent told the model of each call.
   */
  async function turn(calls, { sessionKey = `agent:main:${randomUUID()}`, prefix = "" } = {}) {
    const script = model.script(...[calls].flat());
    await gateway.call("chat.send", { sessionKey, idempotencyKey: randomUUID(), message: prefix + script.prompt });
    async function results() {
      await expect.poll(() => script.finished, { timeout: 150_000 }).toBe(true);
      return script.heard;
    }
    return { sessionKey, script, results };
  }

  return {
    ...gateway,
    model,
    turn,
    /** A turn that runs one command, on the gateway or on the node of this name. */
    exec: (command, { node = undefined, ...options } = {}) =>
      turn({ name: "exec", input: { command, ...(node && { host: "node", node }) } }, options),
    async stop() {
      await gateway.stop();
      model.close();
    },
  };
}
