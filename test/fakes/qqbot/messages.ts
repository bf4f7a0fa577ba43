import { randomUUID } from "node:crypto";
import { readMarkdown } from "./markdown.ts";

// The rules and codes are from the pages on sending and recalling messages at bot.q.qq.com/wiki/develop/api-v2.
// The longest message is from Tencent's OpenClaw plugin, since those pages give no figure.

const ANSWERS = { direct: { lastsMs: 3_600_000, count: 4 }, group: { lastsMs: 300_000, count: 5 } };
const RECALL_WITHIN_MS = 120_000;
const MAX_CONTENT = 5000;

export class Refusal extends Error {
  status: number;
  code: number;
  /** The call broke a documented rule that a bot can know of. */
  isViolation: boolean;

  constructor(status: number, code: number, message: string, isViolation = false) {
    super(message);
    Object.assign(this, { status, code, isViolation });
  }
}

export function demand(holds: unknown, code: number, rule: string): void {
  if (!holds) throw new Refusal(400, code, rule, true);
}

export const newChat = (openId: string, direct: boolean) => ({
  openId,
  direct,
  messages: [],
  /** What the bot may answer, by the id of the message or the event. */
  anchors: new Map(),
  /** The code with which a message that answers nothing is refused. */
  refusesUnprompted: 0,
  refusesLinks: false,
});

function checkKeyboard({ id, content }) {
  demand(!id && content?.rows?.length > 0, 305007, "a keyboard needs rows");
  const { rows } = content;
  demand(rows.length <= 5 && rows.every(({ buttons }) => buttons.length <= 5), 40034029, "more than 5 by 5 buttons");
  const buttons = rows.flatMap((row) => row.buttons);
  demand(new Set(buttons.map((each) => each.id)).size === buttons.length, 305007, "two buttons have one id");
  for (const { render_data: look, action } of buttons) {
    demand(look.label && [...look.label].length <= 10, 305007, `the label ${look.label} is not 1 to 10 characters`);
    demand(look.label.isWellFormed() && [0, 1, 3, 4].includes(look.style), 305007, "a button's look is not valid");
    demand(action.type === 1 && action.data && action.unsupport_tips, 305007, "a button does not call back");
    demand(action.permission?.type === 2, 305007, "not everyone can press a button");
  }
  return buttons.map(({ id, render_data, action }) => ({ id, label: render_data.label, data: action.data }));
}

function spendAnswer(chat, bot, { msg_id, event_id, msg_seq = 1 }, now: number): void {
  demand(!(msg_id && event_id), 40034024, "msg_id and event_id exclude each other");
  const anchor = chat.anchors.get(msg_id ?? event_id);
  const isRight = anchor?.bot === bot && anchor.isMessage === Boolean(msg_id);
  demand(isRight, msg_id ? 40034024 : 40034025, "请求参数msg_id或event_id无效或越权");
  const { lastsMs, count } = ANSWERS[chat.direct ? "direct" : "group"];
  if (now - anchor.at > lastsMs) throw new Refusal(400, msg_id ? 40034005 : 40034026, "已过期");
  if (msg_id && anchor.seqs.includes(msg_seq)) throw new Refusal(400, 40054005, "消息被去重");
  if (anchor.seqs.length >= count) throw new Refusal(400, 40034128, "被动回复时间或次数超限");
  anchor.seqs.push(msg_seq);
}

export function post(chat, bot, body, now: number) {
  demand(body.msg_type === 2 && body.markdown?.content && !body.content, 22006, "消息类型与内容不匹配");
  const { content } = body.markdown;
  demand(content.length <= MAX_CONTENT, 40054007, "消息长度超限");
  const buttons = body.keyboard ? checkKeyboard(body.keyboard) : [];
  if (chat.refusesLinks && /https?:\/\//.test(content)) throw new Refusal(400, 40054010, "不允许发送URL");
  const answers = body.msg_id ?? body.event_id;
  if (answers) spendAnswer(chat, bot, body, now);
  else if (chat.refusesUnprompted) throw new Refusal(400, chat.refusesUnprompted, "主动消息发送失败");

  const id = `ROBOT1.0_${randomUUID()}!`;
  chat.messages.push({ id, bot, at: now, buttons, answers, ...readMarkdown(content) });
  return { id, timestamp: new Date(now).toISOString() };
}

export function recall(chat, bot, id: string, now: number): void {
  const message = chat.messages.find((each) => each.id === id && each.bot === bot);
  if (!message) throw new Refusal(400, 40061001, "请求参数无效");
  if (now - message.at > RECALL_WITHIN_MS) throw new Refusal(400, 40064004, "已超出消息撤回时限");
  chat.messages.splice(chat.messages.indexOf(message), 1);
}
