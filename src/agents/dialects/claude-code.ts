import { isObject } from "../../base/shape.ts";
import type { Question, QuestionAnswer } from "../../model/question.ts";
import { hasDialog, runIn, transcriptOf } from "./claude-code-calls.ts";
import type { Dialect, Prompt } from "./dialect.ts";
import { onFile, search } from "./file-actions.ts";
import { callIn, permissionRequest } from "./permission-request.ts";

interface AskedQuestion {
  question: string;
  multiSelect?: unknown;
  options: { label: string; description?: unknown; preview?: unknown }[];
}

const isAsked = (value: unknown): value is AskedQuestion =>
  isObject(value) &&
  typeof value.question === "string" &&
  Array.isArray(value.options) &&
  value.options.every((option) => isObject(option) && typeof option.label === "string");

function questionsIn(input: unknown): Pick<Prompt, "questions" | "previews"> | undefined {
  const asked: unknown[] = isObject(input) && Array.isArray(input.questions) ? input.questions : [];
  if (asked.length === 0 || !asked.every(isAsked)) return undefined;
  const questions = asked.map(({ question, options, multiSelect }) => ({
    text: question,
    options: options.map(({ label, description }) => ({
      label,
      ...(typeof description === "string" && description && { description }),
    })),
    multiple: multiSelect === true,
    // Claude Code's own dialog always offers "Other".
    freeText: true,
  }));
  const previews = asked
    .flatMap(({ options }) => options)
    .flatMap(({ label, preview }) => (typeof preview === "string" && preview ? `${label}:\n${preview}` : []));
  return { questions, previews: previews.join("\n\n") || undefined };
}

/** Each question's text, with its labels and any words of the person's own in one string. */
function answersTo(questions: Question[], answers: QuestionAnswer[]): Record<string, string> {
  const texts = answers.map(({ selected, text }) => [...selected, ...(text ? [text] : [])].join(", "));
  return Object.fromEntries(questions.map(({ text }, at) => [text, texts[at] ?? ""]));
}

export const claudeCode: Dialect = {
  ...permissionRequest,
  name: "claude-code",
  title: "Claude Code",
  events: [
    { name: "PermissionRequest", waits: true },
    { name: "PreToolUse", waits: true },
    { name: "PostToolUse", waits: false },
    { name: "PostToolUseFailure", waits: false },
    { name: "PermissionDenied", waits: false },
  ],

  readEvent(event) {
    const fields = isObject(event) ? event : {};
    const prompt = {
      ...permissionRequest.readEvent(event),
      hasDialog: hasDialog(fields),
      transcript: transcriptOf(fields),
    };
    // The event's folder follows the agent's `cd`, and this one does not.
    const project = process.env.CLAUDE_PROJECT_DIR || undefined;
    if (prompt.tool === "Monitor" && isObject(prompt.input) && typeof prompt.input.command === "string")
      return { ...prompt, project, innerCommand: prompt.input.command };
    if (prompt.tool !== "AskUserQuestion") return { ...prompt, project };
    const asked = questionsIn(prompt.input);
    return asked && { ...prompt, project, ...asked };
  },
  asksQuestions: true,

  readEnding(event) {
    if (!isObject(event)) return undefined;
    const run = runIn(event);
    return run && { ...callIn(event), run };
  },
  watchDialog: async ({ transcript }, callId) =>
    transcript ? (await import("./claude-code-dialog-transcript.ts")).watchDialog(transcript, callId) : undefined,

  tools: {
    Read: (input) => onFile("read", input.file_path),
    Glob: (input) => search("list", input.path, input.pattern),
    Grep: (input) => search("read", input.path, input.glob),
    Edit: (input) => onFile("write", input.file_path),
    MultiEdit: (input) => onFile("write", input.file_path),
    Write: (input) => onFile("write", input.file_path),
    NotebookEdit: (input) => onFile("write", input.notebook_path),
    WebFetch: () => [{ effect: "network" }],
    WebSearch: () => [{ effect: "network" }],
  },
  openEditors: async () => (await import("./claude-code-edits.ts")).editors,

  writeDecision(decision, prompt, event) {
    if (decision.behavior === "allow" && decision.answers && prompt?.questions) {
      // Notes in the input would be the model's own, and would pass for the person's.
      const { annotations, ...input } = prompt.input as Record<string, unknown>;
      const updatedInput = { ...input, answers: answersTo(prompt.questions, decision.answers) };
      return permissionRequest.writeDecision({ behavior: "allow", updatedInput });
    }
    // Claude Code ignores an allow for a plan unless the plan is sent back with it.
    const allowsPlan = decision.behavior === "allow" && prompt?.tool === "ExitPlanMode";
    const written = allowsPlan ? { ...decision, updatedInput: prompt.input } : decision;
    return permissionRequest.writeDecision(written, prompt, event);
  },

  openTranscript: async () => (await import("./claude-code-transcript.ts")).readLine,

  openSettings: async () => (await import("./claude-code-settings.ts")).settings,
};
