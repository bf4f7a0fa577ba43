import { z } from "zod";
import { type ApprovalRequest, finishedWithoutCode } from "../../model/request.ts";
import type { EndedRun, SourceHost, SourceRequest } from "../../model/source.ts";
import type { GatewayConnection } from "./connection.ts";
import { readCall, type ToolCall } from "./history.ts";
import { runOf, runOfTask, type ToolResult, task } from "./run-results.ts";

/** The tool call that raised a request, if an agent's turn did. */
export function callOf({ callKey, sessionKey }: ApprovalRequest): ToolCall | undefined {
  const [runId, toolCallId] = callKey ? (JSON.parse(callKey) as string[]) : [];
  return sessionKey && runId && toolCallId ? { sessionKey, runId, toolCallId } : undefined;
}

const exitCode = z.int().nullish();

/** A turn in the web chat reports on the first stream, and a turn in a chat channel on the second. */
const resultEvent = z.discriminatedUnion("stream", [
  z.object({
    stream: z.literal("command_output"),
    data: z
      .object({
        phase: z.literal("end"),
        toolCallId: z.string(),
        output: z.string().default(""),
        status: z.string(),
        exitCode,
      })
      .transform(({ output, status, ...rest }) => ({ ...rest, text: output, isError: status !== "completed" })),
  }),
  z.object({
    stream: z.literal("tool"),
    data: z
      .object({
        phase: z.literal("result"),
        toolCallId: z.string(),
        isError: z.boolean().default(false),
        result: z.object({
          content: z.array(z.object({ text: z.string().optional() })),
          details: z.object({ exitCode }).nullish(),
        }),
      })
      .transform(({ result: { content, details }, ...rest }) => ({
        ...rest,
        text: content.map(({ text }) => text).join(""),
        exitCode: details?.exitCode,
      })),
  }),
]);

const agentEvent = z.object({ runId: z.string(), stream: z.string(), data: z.object({ phase: z.string() }) });
const taskEvent = z.object({ task });
const taskList = z.object({ tasks: z.array(task) });

interface Followed extends ToolCall {
  id: string;
  isOnNode: boolean;
  /** Set once it has gone to the background. */
  process?: string;
}

export type Step = () => Promise<void>;

/** Follows each command from its request until the gateway says how it ended, for the life of one connection. */
export class Runs {
  readonly #connection: GatewayConnection;
  readonly #host: SourceHost;
  readonly #followed = new Map<string, Followed>();
  /** The sessions that the gateway would not subscribe us to. */
  readonly #unheard = new Set<string>();
  readonly #later: (step: Step) => void;

  /** `later` takes a step to try after a pause. */
  constructor(connection: GatewayConnection, host: SourceHost, later: (step: Step) => void) {
    this.#later = later;
    this.#connection = connection;
    this.#host = host;
  }

  follow({ id, request }: Pick<SourceRequest, "id" | "request">): void {
    const call = callOf(request);
    if (!call || this.#followed.get(id)?.toolCallId === call.toolCallId) return;
    if (!this.#inSession(call.sessionKey)) this.#watch("subscribe", call);
    this.#followed.set(id, { ...call, id, isOnNode: request.kind === "exec" && request.node !== undefined });
  }

  /** The work that an event calls for, if any. */
  stepFor(name: string, payload: unknown): Step | undefined {
    if (name === "task") {
      const ended = taskEvent.safeParse(payload).data?.task;
      const run = ended?.kind === "exec" && runOfTask(ended);
      if (!run) return undefined;
      const isSame = ({ process, sessionKey }: Followed): boolean =>
        process !== undefined && process === ended.sourceId && sessionKey === ended.sessionKey;
      return () => this.#each(isSame, (call) => this.#end(call, run));
    }

    const event = name === "agent" ? agentEvent.safeParse(payload).data : undefined;
    if (!event) return undefined;
    const isWaiting = ({ runId, process }: Followed): boolean => runId === event.runId && process === undefined;
    if (event.stream === "lifecycle" && ["end", "error"].includes(event.data.phase))
      return () => this.#each(isWaiting, (call) => this.#look(call, { isTurnOver: true }));
    const result = resultEvent.safeParse(payload).data?.data;
    if (!result) return undefined;
    const isSame = (call: Followed): boolean => isWaiting(call) && call.toolCallId === result.toolCallId;
    return () => this.#each(isSame, (call) => this.#take(call, result));
  }

  /** A step for each run that may have ended unseen. */
  async catchUp(): Promise<Step[]> {
    const running = await this.#host.running();
    for (const each of running) this.follow(each);
    return running.map(({ id }) => async () => {
      const call = this.#followed.get(id);
      if (call) await this.#look(call, { isTurnOver: false });
    });
  }

  /** Call it after an allow. If the turn ended before that, or we cannot hear it, no event will end the run. */
  async allowed(id: string): Promise<void> {
    const followed = this.#followed.get(id);
    if (followed && !this.#unheard.has(followed.sessionKey)) return;
    const running = (await this.#host.running()).find((each) => each.id === id);
    if (running) this.follow(running);
    const call = running && this.#followed.get(id);
    if (call) await this.#look(call, { isTurnOver: false });
  }

  async #each(test: (call: Followed) => boolean, step: (call: Followed) => Promise<void>): Promise<void> {
    for (const call of [...this.#followed.values()].filter(test)) await step(call);
  }

  async #look(call: Followed, { isTurnOver }: { isTurnOver: boolean }): Promise<void> {
    const { result, isTurnActive } = await readCall(this.#connection, call);
    if (result) await this.#take(call, result);
    else if (isTurnOver || !isTurnActive) await this.#end(call, finishedWithoutCode());
    // After a restart the session may be busy with another turn, and no event will tell of this one.
    else
      this.#later(() =>
        this.#each(
          (each) => each === call && !call.process,
          () => this.#look(call, { isTurnOver }),
        ),
      );
  }

  async #take(call: Followed, result: ToolResult): Promise<void> {
    const run = runOf(result, call);
    if (run.state !== "background") return this.#end(call, run);
    call.process = run.process;
    // Its task may have ended already.
    const { tasks } = await this.#connection.call("tasks.list", { sessionKey: call.sessionKey }, taskList);
    const found = tasks.find(({ kind, sourceId }) => kind === "exec" && sourceId === run.process);
    const ended = found ? runOfTask(found) : finishedWithoutCode();
    if (ended) await this.#end(call, ended);
  }

  async #end(call: Followed, run: EndedRun): Promise<void> {
    await this.#host.ran({ id: call.id, kind: "exec" }, run);
    this.#followed.delete(call.id);
    if (!this.#inSession(call.sessionKey)) this.#watch("unsubscribe", call);
  }

  #inSession(key: string): boolean {
    return this.#followed.values().some(({ sessionKey }) => sessionKey === key);
  }

  /** The gateway reports a chat channel's turns only to subscribers. No request waits for this, or fails with it. */
  #watch(verb: "subscribe" | "unsubscribe", { sessionKey }: ToolCall): void {
    this.#unheard.delete(sessionKey);
    this.#connection.call(`sessions.messages.${verb}`, { key: sessionKey }, z.unknown()).catch((error: Error) => {
      if (verb === "subscribe") this.#unheard.add(sessionKey);
      this.#host.log.debug(`Could not ${verb} for a session's runs: ${error.message}`);
    });
  }
}
