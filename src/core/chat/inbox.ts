import { remember, Throttle } from "../../base/throttle.ts";
import {
  type ButtonEvent,
  CHOICE_REACTIONS,
  type ChatEvent,
  type PostedEvent,
  REACTIONS,
  type ReactionEvent,
  type Reply,
  type TextEvent,
} from "../../channel/index.ts";
import { accountKey } from "../../model/target.ts";
import { DECISIONS } from "../../model/terms.ts";
import { StoreError } from "../../store/database.ts";
import { deliveriesOf, findByMessage } from "../../store/deliveries.ts";
import { listsOf } from "../../store/lists.ts";
import { type ChatUser, isListed } from "../access/approvers.ts";
import type { Core } from "../approvals/core.ts";
import { type ChatAnswerer, decide, type Result } from "../approvals/decide.ts";
import { adoptEcho } from "../approvals/record-card.ts";
import { decodeListToken, type ListAction } from "../cards/list.ts";
import { canEdit } from "../cards/outcomes.ts";
import { type Button, decodeToken } from "../cards/token.ts";
import type { AccountSender } from "../delivery/account-sender.ts";
import { isListKey, listAt, recordList } from "../delivery/list-state.ts";
import { hasCardIn } from "../delivery/tell.ts";
import { runAwayCommand } from "./away-commands.ts";
import { approvalRepliedTo, commandInReply, hintFor } from "./card-reply.ts";
import { parseCommand } from "./command.ts";
import { runGrantCommand } from "./grant-commands.ts";
import { runListAction } from "./list-actions.ts";
import { pendingFor } from "./pending.ts";
import type { Replier } from "./replier.ts";
import { help, pendingList, REFUSAL, replyTo, replyWithoutEdits, usage, usageOf, whoami } from "./replies.ts";

type UserEvent = Exclude<ChatEvent, PostedEvent>;

const withoutSelectors = (emoji: string): string => emoji.replace(/[\uFE0E\uFE0F]/g, "");

/** The button that a reaction stands for. */
function buttonFor(emoji: string, { adapter }: ChatUser["account"]): Button | undefined {
  const isIt = (each: string): boolean => withoutSelectors(each) === withoutSelectors(emoji);
  const decision = DECISIONS.find((each) => isIt(REACTIONS[each]));
  if (decision) return { decision };
  const choice = CHOICE_REACTIONS.slice(0, adapter.capabilities?.choices?.count ?? 0).findIndex(isIt);
  return choice < 0 ? undefined : { choice };
}

/** Turns what people do in one account's chats into answers, and tells them what came of it. */
export class Inbox {
  readonly #core: Core;
  readonly #accountSender: AccountSender;
  readonly #replier: Replier;
  /**
   * Events already handled, so that a replayed one gets no second reply. (`decide` already counts an answer only once.)
   */
  readonly #handled = new Map<string, Promise<void>>();
  readonly #nonApproverReplies = new Throttle(5, 60_000);

  constructor(core: Core, accountSender: AccountSender, replier: Replier) {
    this.#core = core;
    this.#accountSender = accountSender;
    this.#replier = replier;
  }

  async receive(event: ChatEvent): Promise<void> {
    if (event.type === "posted") return this.#onEcho(event);
    // Replying to a bot could start a loop.
    if (!event.sender.human) return;

    const handling = this.#handled.get(event.id) ?? this.#handle(event);
    remember(this.#handled, event.id, handling);
    try {
      await handling;
    } catch (error) {
      this.#handled.delete(event.id);
      this.#accountSender.recordFailure(error);
      // Rethrowing makes the adapter redeliver the event. Do that only for a store error: any other would recur, and
      // block every later event.
      if (error instanceof StoreError) throw error;
    }
  }

  async #onEcho({ key, message }: PostedEvent): Promise<void> {
    const { store } = this.#core;
    const account = this.#accountSender.account.key;
    // Most cards are known from the reply to their post. Waiting for a write would hold up the answers behind the echo.
    if (await findByMessage(store.db, account, message.conversation.id, message.id)) return;
    await store.write((tx) =>
      isListKey(key) ? recordList(tx, account, message, key) : adoptEcho(tx, account, key, message),
    );
  }

  #handle(event: UserEvent): Promise<void> {
    const user = { account: this.#accountSender.account, sender: event.sender, conversation: event.conversation };
    switch (event.type) {
      case "text":
        return this.#onText(event, user);
      case "button":
        return this.#onButton(event, user);
      case "reaction":
        return this.#onReaction(event, user);
    }
  }

  async #onText(event: TextEvent, user: ChatUser): Promise<void> {
    const { account, sender } = user;
    const approval = await approvalRepliedTo(this.#core, event, user);
    const command = approval
      ? await commandInReply(this.#core, event, approval)
      : parseCommand(event.text, event.mentioned);
    if (!command) {
      const hint = approval && hintFor(approval, event, user, this.#core.store.now());
      return hint && this.#reply(event, hint);
    }
    switch (command.name) {
      case "help":
        return this.#reply(event, help(account.adapter));
      case "incomplete":
        return this.#reply(event, usageOf(command.of, account.adapter));
      case "malformed":
        return this.#reply(event, usage(account.adapter));
      case "whoami":
        return this.#reply(event, whoami(user));
      case "pending": {
        if (!isListed(account, sender.id)) return this.#reply(event, REFUSAL);
        const list = pendingList(await pendingFor(this.#core, user), account.adapter, this.#core.store.now());
        return this.#reply(event, list, "privately");
      }
      case "away":
      case "back":
        if (!isListed(account, sender.id)) return this.#reply(event, REFUSAL);
        return this.#reply(event, await runAwayCommand(this.#core, command.name, { ...user, via: "command" }));
      case "show":
      case "denyall":
        return this.#onListAction(event, command, { ...user, via: "command" });
      case "approve":
      case "answer": {
        const result = await decide(this.#core, { ...command, by: { ...user, via: "command" } });
        if (!(await this.#isAnotherBots(result, user))) await this.#tell(event, result);
        return;
      }
      default: {
        if (!isListed(account, sender.id)) return this.#reply(event, REFUSAL);
        const reply = await runGrantCommand(this.#core, command, { ...user, via: "command" });
        return this.#reply(
          event,
          reply,
          command.name === "grants" || command.name === "revoke" ? "privately" : undefined,
        );
      }
    }
  }

  async #onButton(event: ButtonEvent, user: ChatUser): Promise<void> {
    const action = decodeListToken(event.token);
    if (action) return this.#onListButton(event, action, user);
    const pressed = decodeToken(event.token);
    if (!pressed) return;
    const by = { ...user, via: "button", card: event.message } as const;
    const result = await decide(this.#core, { ...pressed, eventId: event.id, reason: event.reason, by });
    await this.#tell(event, result);
  }

  async #onListButton(event: ButtonEvent, action: ListAction, user: ChatUser): Promise<void> {
    const { account, sender } = user;
    const { message, reason } = event;
    await this.#onListAction(event, { ...action, ...(reason && { reason }) }, { ...user, via: "button" });
    // A list whose post got no reply is unknown until someone presses it.
    if (!message || !isListed(account, sender.id)) return;
    const { store } = this.#core;
    if (!listAt(await listsOf(store.db, account.key), message.conversation.id, message.id))
      await store.write((tx) => recordList(tx, account.key, message));
  }

  async #onListReaction(event: ReactionEvent, choice: number, user: ChatUser): Promise<void> {
    const list = listAt(await listsOf(this.#core.store.db, user.account.key), event.conversation.id, event.messageId);
    const action = decodeListToken(list?.message?.choices[choice]?.token ?? "");
    if (!list || !action) return;
    const { conversation } = list;
    await this.#onListAction({ ...event, conversation }, action, { ...user, conversation, via: "reaction" });
  }

  async #onListAction(event: UserEvent, action: ListAction, by: ChatAnswerer): Promise<void> {
    const result = await runListAction(this.#core, action, by);
    if (result.type !== "done") {
      if (by.via !== "command" || !(await this.#isAnotherBots(result, by))) await this.#tell(event, result);
    } else if (event.reply || !result.comesHere) await this.#reply(event, result.reply);
  }

  async #onReaction(event: ReactionEvent, user: ChatUser): Promise<void> {
    const button = buttonFor(event.emoji, user.account);
    if (!button) return;
    const card = await findByMessage(this.#core.store.db, user.account.key, event.conversation.id, event.messageId);
    if (!card && "choice" in button) return this.#onListReaction(event, button.choice, user);
    if (card?.role !== "card") return;

    // A reaction does not say which thread it is in.
    const conversation = card.conversation ?? event.conversation;
    const result = await decide(this.#core, {
      id: card.approvalId,
      ...button,
      eventId: event.id,
      by: { ...user, conversation, via: "reaction" },
    });
    await this.#tell({ ...event, conversation }, result);
  }

  /**
   * Whether the command is for another of our bots in this group. Every bot there receives it, and only the one that
   * posted the card should reply.
   */
  async #isAnotherBots(result: Result, { account, sender, conversation }: ChatUser): Promise<boolean> {
    if (result.type !== "forbidden" || !result.approval || conversation.direct) return false;
    const deliveries = await deliveriesOf(this.#core.store.db, result.approval.id);
    const others = this.#core.config.accounts.filter(
      (other) => other.channel === account.channel && other.key !== account.key && isListed(other, sender.id),
    );
    return deliveries.some(
      (delivery) =>
        delivery.conversation?.id === conversation.id && others.some(({ key }) => key === accountKey(delivery.target)),
    );
  }

  async #tell(event: UserEvent, result: Result): Promise<void> {
    const { account } = this.#accountSender;
    const [prefix] = account.adapter.commandPrefixes;
    if (canEdit(account.adapter)) return this.#reply(event, replyTo(result, prefix));
    // The outcome is said once. A press whose answer is on its way to a gateway waits for it too.
    const awaitsOutcome = result.type === "decided" && (result.approval.outcome || event.type !== "text");
    if (awaitsOutcome && (await hasCardIn(this.#core.store.db, account.key, result.approval, event.conversation)))
      return;
    return this.#reply(event, replyWithoutEdits(result, prefix));
  }

  async #reply(event: UserEvent, reply: Reply, manner?: "privately"): Promise<void> {
    const isApprover = isListed(this.#accountSender.account, event.sender.id);
    if (!isApprover && !this.#nonApproverReplies.take(event.sender.id, this.#core.store.now())) return;
    if (event.reply) return event.reply(reply).catch((error: unknown) => void this.#accountSender.recordFailure(error));
    // An accepted press or reaction needs no reply, because the card is updated.
    if (reply.accepted && event.type !== "text") return;

    const inDirectChat = manner === "privately" && !event.conversation.direct;
    this.#replier.send({
      reply,
      to: inDirectChat ? { type: "user", id: event.sender.id } : event.conversation,
      replyTo: inDirectChat || event.type === "button" ? undefined : event.messageId,
      isUrgent: isApprover,
    });
  }
}
