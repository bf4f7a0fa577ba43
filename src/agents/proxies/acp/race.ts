import type { Run } from "../../../model/request.ts";
import type { Clearance } from "../../clearance.ts";
import type { Ruling } from "../judge.ts";
import type { Message } from "../messages.ts";
import { say } from "../relay.ts";
import { closeAsAnswered, reportEditorRun } from "./chat-card.ts";
import { choiceIn } from "./options.ts";

/** The editor is asked once the card is raised, so that a grant flashes no dialog. A slow server delays it this long. */
const EDITOR_AFTER_MS = 1000;

type Report = (run: Run) => Promise<void>;

export type Outcome =
  | { by: "chat"; allowed: true; report: Report }
  | { by: "chat"; allowed: false; reason: string }
  /** The reply goes to the agent as the editor gave it. */
  | { by: "editor"; reply: Message; report?: Report }
  /** The signal ended the wait. */
  | { by: "nobody" };

export interface Contest {
  request: Message;
  /** Undefined if chat cannot answer this request. */
  askChat?: Extract<Ruling, { verdict: "ask" }>["ask"];
  askEditor?(): Promise<Message>;
  signal: AbortSignal;
  timeoutMs?: number;
}

/** Asks chat and the editor at once, and gives the first answer. If one side cannot answer, the other still may. */
export async function firstAnswer({ request, askChat, askEditor, signal, timeoutMs }: Contest): Promise<Outcome> {
  const outcome = Promise.withResolvers<Outcome>();
  const chatWait = new AbortController();
  const editorsTurn = Promise.withResolvers<void>();
  const timer = setTimeout(editorsTurn.resolve, askChat ? EDITOR_AFTER_MS : 0);
  let isOver = false;
  let editorHasAnswered = false;
  let cardId: string | undefined;

  function finish(result: Outcome, why: string): void {
    isOver = true;
    clearTimeout(timer);
    chatWait.abort(why);
    outcome.resolve(result);
  }
  signal.addEventListener("abort", () => finish({ by: "nobody" }, String(signal.reason)));

  /** Resolves when chat has answered, or can no longer. */
  async function chat(): Promise<void> {
    const clearance: Clearance | undefined = await askChat?.({
      signal: chatWait.signal,
      timeoutMs,
      // A person is at the editor, so the fallback for when nobody can be asked does not apply.
      noFallback: askEditor !== undefined,
      onNotice: say,
      onRaised(id) {
        cardId = id;
        editorsTurn.resolve();
      },
    });
    if (!clearance || isOver) return;
    // A denial counts even while the editor's answer is on its way to the server, which may fail to reply.
    if (editorHasAnswered && (clearance.cleared || clearance.unanswered)) return;
    if (clearance.cleared) finish({ by: "chat", allowed: true, report: clearance.report }, "It was answered");
    else if (clearance.unanswered && askEditor) say(`${clearance.reason}. The editor can still answer`);
    else finish({ by: "chat", allowed: false, reason: clearance.reason }, "It was answered");
  }

  async function editor(chatHasEnded: Promise<void>): Promise<void> {
    await Promise.race([editorsTurn.promise, chatHasEnded]);
    if (isOver || !askEditor) return;
    const reply = await askEditor();
    // An editor that cannot show the request has not answered it.
    if ("error" in reply) await chatHasEnded;
    if (isOver) return;
    editorHasAnswered = true;
    const id = cardId;
    const choice = choiceIn(reply, request);
    if (!id || "error" in reply || choice === "cancel")
      return finish({ by: "editor", reply }, "The editor ended the wait");
    const reason = await closeAsAnswered(id, choice && choice === "allow");
    const report = choice === "allow" ? (run: Run) => reportEditorRun(id, run) : undefined;
    finish(reason ? { by: "chat", allowed: false, reason } : { by: "editor", reply, report }, "It was answered");
  }

  void editor(chat());
  return outcome.promise;
}
