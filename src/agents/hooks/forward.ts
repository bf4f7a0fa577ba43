import { createHash } from "node:crypto";
import type { Question } from "../../model/question.ts";
import type { Requester } from "../assess.ts";
import type { Prompt } from "../dialects/dialect.ts";
import { closeNote, findNote, identityOf, moveNote, noteOf, takeAllow } from "./call-notes.ts";
import { useRecordedServer } from "./choose-server.ts";
import type { Judged } from "./decide.ts";
import { askAboutCommand, askAboutTool } from "./forward-prompt.ts";
import { askQuestions } from "./forward-questions.ts";
import { callKeyOf, reportDeskAnswer } from "./reports.ts";
import { fallBack, type HookRun, type Result } from "./result.ts";
import { type Asking, onNotice, whileAgentWaits } from "./wait.ts";

// The bundler makes one file of all that needs the server.
export { reportOf, reportRuns } from "./reports.ts";

/** An agent prompts as soon as the hook before the call has ended. */
const ALLOW_LASTS_MS = 30_000;

/** All that an allow was given for. */
const proofOf = (prompt: Prompt): string =>
  createHash("sha256")
    .update(JSON.stringify([prompt.sessionId, identityOf(prompt), prompt.network, prompt.leavesSandbox]))
    .digest("hex");

/** Raises a request in a way that the call's later events, and an answer at the terminal, can find it. */
async function askAndTrack(run: HookRun, ask: (asking: Asking) => Promise<Result>): Promise<Result> {
  const { dialect, prompt } = run;
  const seen = prompt.unprompted ? noteOf(prompt) : findNote(prompt);
  const note = seen && moveNote(seen, prompt.unprompted ? "held" : "prompted");
  const callKey = note && callKeyOf({ ...prompt, callId: note.callId });

  let isRaised = false;
  const onRaised = (): void => {
    isRaised = true;
  };
  const readAnswer = note?.state === "prompted" ? await dialect.watchDialog?.(prompt, note.callId) : undefined;
  const dialog = callKey && readAnswer ? { readAnswer, report: reportDeskAnswer.bind(null, callKey) } : undefined;
  const result = await whileAgentWaits(run, dialog, (wait) => ask({ ...wait, callKey, onRaised }));

  if (note?.state === "held" && result?.behavior === "allow") moveNote(note, "allowed", proofOf(prompt));
  // With no card, as under a grant or with the server down, the call's end has nothing to report.
  else if (note && !isRaised && result) closeNote({ ...prompt, callId: note.callId });
  return result;
}

/** Gets a decision on a call whose verdict is `ask`. */
export async function askAboutCall(run: HookRun, judged: Judged): Promise<Result> {
  const { prompt, options } = run;
  if (!prompt.unprompted && takeAllow(prompt, proofOf(prompt), ALLOW_LASTS_MS)) return { behavior: "allow" };
  const fault = useRecordedServer(options);
  if (fault) return fallBack(run, fault);
  return askAndTrack(run, (asking) =>
    "segments" in judged ? askAboutCommand(run, judged, asking) : askAboutTool(run, judged.invocation, judged, asking),
  );
}

export async function askAboutQuestions(run: HookRun, questions: Question[], requester: Requester): Promise<Result> {
  const fault = useRecordedServer(run.options);
  if (!fault) return askAndTrack(run, (asking) => askQuestions(run, questions, requester, asking));
  onNotice(fault);
  return undefined;
}
