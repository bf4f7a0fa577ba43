import { clip } from "../../base/visible.ts";
import type { Question } from "../../model/question.ts";
import type { PluginRequest } from "../../model/request.ts";
import { ONCE_OR_DENY } from "../../model/terms.ts";
import { askPerson } from "../ask-person.ts";
import { placeOf, type Requester } from "../assess.ts";
import type { HookDecision } from "../dialects/dialect.ts";
import { contextOf } from "../request-context.ts";
import type { HookRun } from "./result.ts";
import type { Asking } from "./wait.ts";

const MAX_TITLE = 200;

/** Only a person answers a question, so no policy is read. With no answer there is no decision, and the dialog stays. */
export async function askQuestions(
  { dialect, prompt: { tool, previews } }: HookRun,
  questions: Question[],
  requester: Requester,
  asking: Asking,
): Promise<HookDecision | undefined> {
  const request: PluginRequest = {
    kind: "plugin",
    pluginId: dialect.name,
    ...contextOf(requester, placeOf(requester)),
    toolName: tool,
    title: clip(questions[0]?.text ?? tool, MAX_TITLE),
    detail: previews,
    questions,
    allowedDecisions: [...ONCE_OR_DENY],
    timeoutMs: asking.timeoutMs,
  };
  const reply = await askPerson(request, asking);
  if (reply.outcome === "denied") return { behavior: "deny", message: `The question has no answer. ${reply.reason}` };
  const answers = reply.outcome === "allowed" ? reply.record.answers : undefined;
  if (answers?.length === questions.length) return { behavior: "allow", answers };
  if (reply.outcome !== "allowed") asking.onNotice(reply.reason);
  return undefined;
}
