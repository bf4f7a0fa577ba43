import { formatDuration } from "../../base/duration.ts";
import { safeLine } from "../../base/safe-line.ts";
import { clip } from "../../base/visible.ts";
import type { Adapter, Block, CommandInfo, Reply } from "../../channel/index.ts";
import { type Approval, finalAnswerOf, ranDespite } from "../../model/approval.ts";
import { describeDeskAnswer, RAN_DESPITE_WORDS } from "../../model/desk-words.ts";
import { agreeing, isQuestion, type QuestionAnswer } from "../../model/question.ts";
import { DECISIONS } from "../../model/terms.ts";
import type { ChatUser } from "../access/approvers.ts";
import type { Result } from "../approvals/decide.ts";
import { field, text } from "../cards/blocks.ts";
import { type Chosen, offerFields, SEND } from "../cards/choices.ts";
import { briefBlocks, summaryOf } from "../cards/content.ts";
import { agentName } from "../cards/list.ts";
import { answerFields, fieldsFor, typedAnswer } from "../cards/questions.ts";
import { DECIDED, describeDeciders, describeGrant, describeRun } from "../cards/wording.ts";
import { COMMANDS } from "./menu.ts";

export const reply = (...blocks: Block[]): Reply => ({ blocks, actions: [], accepted: false });

/** The same whether or not the id exists. */
export const REFUSAL = reply(text("You are not an approver for that."));

/** `spared` counts the agent's requests that came after the list whose button was pressed. */
export function deniedAll(lead: Approval, denied: number, spared: number, adapter: Adapter): Reply {
  const nothing = spared > 0 ? "Nothing was denied." : "Nothing that you may answer was waiting.";
  const blocks = [
    text(denied === 0 ? nothing : `Denied ${denied} request${denied > 1 ? "s" : ""}.`),
    field("Agent", agentName(lead)),
  ];
  if (spared > 0) blocks.push(field("Newer than the list, and still waiting", String(spared)));
  if (spared > 0 && !adapter.capabilities?.notifications)
    blocks.push(field("Deny them too", `${adapter.commandPrefixes[0]}denyall ${lead.shortId}`));
  return reply(...blocks);
}

export function usage({ commandPrefixes: [prefix] }: Adapter): Reply {
  return reply(text("Nothing was decided. Send one answer at a time, with the id from the card and one decision:"), {
    type: "code",
    text: DECISIONS.map((each) => `${prefix}approve <id> ${each}${each === "deny" ? " [reason]" : ""}`).join("\n"),
  });
}

const formOf = ({ name, usage }: CommandInfo, prefix = "/"): string => `${prefix}${name} ${usage ?? ""}`.trimEnd();

export function usageOf(name: string, { commandPrefixes: [prefix] }: Adapter): Reply {
  const forms = COMMANDS.filter((each) => each.name === name).map((each) => formOf(each, prefix));
  if (name === "away" || name === "back")
    return reply(text("Nothing was changed. Type it with nothing after it:"), { type: "code", text: forms.join("\n") });
  const words =
    name === "show"
      ? "Give the id of one request:"
      : "Nothing was decided. Send one answer at a time, with the id from the card:";
  return reply(text(words), { type: "code", text: forms.join("\n") });
}

export function help({ commandPrefixes: [prefix, other], capabilities }: Adapter): Reply {
  const byReply = "Reply to a card with “no” and a reason to deny it. Reply to a question's card to answer it.";
  return reply(
    { type: "code", text: COMMANDS.map((each) => `${formOf(each, prefix)}\n  ${each.description}`).join("\n") },
    ...(prefix === "/" && other ? [text(`If this app has its own /away, type ${other}away.`)] : []),
    ...(capabilities?.replies ? [text(byReply)] : []),
  );
}

export function whoami({ account, sender, conversation }: ChatUser): Reply {
  const { direct, id, threadId } = conversation;
  return reply(
    field("Your id", safeLine(sender.id, 256)),
    field("As an owner or under people", safeLine(`${account.channel}:${sender.id}`, 300)),
    ...(direct ? [] : [field("This chat", safeLine(id, 256))]),
    ...(threadId === undefined ? [] : [field("This thread", safeLine(threadId, 256))]),
  );
}

function grantedField({ granted, outcome }: Approval): Block[] {
  if (granted) return [field("Granted", describeGrant(granted, 400))];
  const wasTaken = outcome?.status === "allowed" && outcome.grant;
  return wasTaken ? [text("No grant was made, since the config no longer permits it.")] : [];
}

const describeDecision = ({ decision, answers }: Chosen): string => (answers ? "Answered" : DECIDED[decision]);

function outcomeBlocks(approval: Approval): Block[] {
  const { shortId, outcome, deskAnswer } = approval;
  const finalAnswer = finalAnswerOf(approval);
  if (finalAnswer) {
    return [
      text(`${shortId} was already ${describeDecision(finalAnswer).toLowerCase()}.`),
      field("By", clip(describeDeciders(finalAnswer.decision, finalAnswer.actor, approval.votes), 1000)),
      ...answerFields(approval, 400),
      ...grantedField(approval),
    ];
  }
  if (outcome?.status === "withdrawn" && deskAnswer)
    return [text(`${shortId} was already ${describeDeskAnswer(deskAnswer).toLowerCase()}.`)];
  if (outcome?.status === "withdrawn") return [text(`${shortId} was withdrawn, so it needs no answer.`)];
  return [
    text(outcome?.status === "undeliverable" ? `${shortId} was given up as undeliverable.` : `${shortId} has expired.`),
  ];
}

export function howItEnded(approval: Approval): Block[] {
  const despite = ranDespite(approval);
  return [...outcomeBlocks(approval), ...(despite ? [text(`⚠️ ${RAN_DESPITE_WORDS[despite]}.`)] : [])];
}

function progress({ shortId, request, votes, rule }: Approval): string {
  if (!isQuestion(request)) return `${shortId} has ${votes.length} of ${rule?.quorum} approvals.`;
  const differ = agreeing(votes) < votes.length ? " The answers so far differ. If they cannot agree, deny it." : "";
  return `${shortId} has ${agreeing(votes)} of ${rule?.quorum} matching answers.${differ}`;
}

export function howToDecide({ shortId, offered }: Approval, prefix: string): Block[] {
  const commands = offered.map((each) => (each === "deny" ? `deny ${shortId} [reason]` : `approve ${shortId} ${each}`));
  return [
    text("Use its card's controls, or type:"),
    { type: "code", text: commands.map((each) => prefix + each).join("\n") },
  ];
}

export function howToAnswer(approval: Approval, prefix: string): Block[] {
  return [text("To answer it, type:"), ...typedAnswer(approval, prefix)];
}

function draftBlocks(draft: QuestionAnswer[]): Block[] {
  const fields = fieldsFor("Chosen", draft, 400);
  const open = draft.findIndex(({ selected }) => selected.length === 0);
  if (fields.length === 0) return [text("You have nothing chosen now.")];
  const next = open < 0 ? `Choose ${SEND} to finish` : `Question ${open + 1} is next`;
  return [text(`Not sent yet. ${next}, or choose an option again to take it back.`), ...fields];
}

function blocksFor(result: Result, prefix: string): readonly Block[] {
  switch (result.type) {
    case "decided": {
      const { shortId, outcome } = result.approval;
      const decision = describeDecision(finalAnswerOf(result.approval) ?? { decision: "deny" });
      return [
        text(
          outcome ? `${decision}: ${shortId}.` : `Your answer to ${shortId} is stored, and on its way to the gateway.`,
        ),
        ...answerFields(result.approval, 400),
        ...grantedField(result.approval),
      ];
    }
    case "drafted":
      return draftBlocks(result.draft);
    case "bad-answers":
      return [text(`Nothing was sent. ${result.problem}`)];
    case "needs-answers":
      return [
        text(`${result.approval.shortId} is a question, so an allow says nothing.`),
        ...howToAnswer(result.approval, prefix),
      ];
    case "not-a-question":
      return [text(`${result.approval.shortId} asks no question.`), ...howToDecide(result.approval, prefix)];
    case "counted":
      return [text(`Counted. ${progress(result.approval)}`)];
    case "repeated":
      if (finalAnswerOf(result.approval)) return howItEnded(result.approval);
      return [text(`You have already answered. ${progress(result.approval)}`)];
    case "ended":
      return howItEnded(result.approval);
    case "forbidden":
      return REFUSAL.blocks;
    case "unknown":
      return [text("No request has that id. Check it against the card.")];
    case "ambiguous":
      return [
        text("More than one request goes by that id. Use the card's controls, or one of these ids:"),
        ...result.candidates.slice(0, 5).map(({ id, request }) => field(id, summaryOf(request, 60))),
      ];
    case "outside-rule":
      return [
        text("This request's rule does not list you among those who may give that answer."),
        field("Rule", `${result.approval.rule?.name}`),
      ];
    case "not-offered":
      if (isQuestion(result.approval.request) && result.approval.offered.includes("allow-once"))
        return [text("Its card does not offer that."), ...howToAnswer(result.approval, prefix)];
      return [
        text(`That is not on offer for ${result.approval.shortId}. Choose ${result.approval.offered.join(" or ")}.`),
      ];
    case "grant-not-offered": {
      const { shortId, offers = [] } = result.approval;
      const choices = [...offers.map(({ id }) => id), ...result.approval.offered];
      return [text(`That grant is not on offer for ${shortId}. Choose ${choices.join(" or ")}.`)];
    }
    case "offer-not-shown":
      return [text("Its card here has no room to show the grant. Allow it once, or give the grant in the console.")];
    case "too-long":
      return [
        text(
          `It is too long to read here, so it can only be denied here. Use the console, or run: countersign approvals show ${result.approval.shortId}`,
        ),
      ];
    case "not-shown":
      return [
        text("Its full text has not been shown here. Allow it on its card, or in the console."),
        field("To get its card", `${prefix}show ${result.approval.shortId}`),
      ];
  }
}

export function replyTo(result: Result, prefix = "/"): Reply {
  return { ...reply(...blocksFor(result, prefix)), accepted: result.type === "decided" || result.type === "counted" };
}

/** No card will show this, so it is never skipped, and it adds how the run went. */
export function replyWithoutEdits(result: Result, prefix = "/"): Reply {
  const run = result.type === "ended" || result.type === "repeated" ? result.approval.run : undefined;
  return reply(...blocksFor(result, prefix), ...(run ? [field("Run", describeRun(run, 400))] : []));
}

function entry(approval: Approval, now: number): Block[] {
  const { shortId, request, expiresAt } = approval;
  const whole = briefBlocks(request);
  const heading: Block = { type: "heading", text: `${shortId}, ${formatDuration(expiresAt - now)} left` };
  return whole
    ? [heading, ...whole, ...offerFields(approval)]
    : [heading, field("Read its card first; it starts", summaryOf(request))];
}

/** As many entries as fit in one message, above a footer that knows how many those are. */
export function fitList(entries: Block[][], adapter: Adapter, footer: (shown: number) => Block[]): Reply {
  for (let shown = entries.length; ; shown -= 1) {
    const list = reply(...entries.slice(0, shown).flat(), ...footer(shown));
    if (shown === 0 || adapter.fits(list)) return list;
  }
}

export function pendingList(approvals: readonly Approval[], adapter: Adapter, now: number): Reply {
  if (approvals.length === 0) return reply(text("Nothing is waiting for you."));
  const entries = approvals.map((approval) => entry(approval, now));
  return fitList(entries, adapter, (shown) =>
    shown < entries.length ? [text("More are waiting. Answer these, or use the console.")] : [],
  );
}
