import { type ButtonEvent, type Host, type Message, type TextEvent, waitAtMost } from "../../src/channel/index.ts";
import { conversationOf } from "./address.ts";
import type { Identity, SlackApi } from "./api.ts";
import { ASK_REASON } from "./blocks.ts";
import { commandIn, typedText } from "./markup.ts";
import { type Payload, payload, type SlackMessage, type SlackUser, type SlashCommand } from "./payloads.ts";
import { type Press, reasonModal } from "./reason-modal.ts";

// Slack allows 3 s, the way there and back included.
const ACK_WITHIN_MS = 2000;
const SLACKBOT = "USLACKBOT";

const notice = (text: string): Message => ({ blocks: [{ type: "text", text }], actions: [] });
const NOT_STORED = notice("Countersign could not store that. If it was an answer, give it again in a moment.");
const NO_MODAL = notice("The form did not open. Try again, or type !approve with the id, deny, and your reason.");

type Tell = (message: Message) => Promise<void>;

/** The first message of a thread names itself as the thread, yet it sits in the channel. */
function threadOf({ ts, thread_ts }: { ts: string; thread_ts?: string }): string | undefined {
  return thread_ts === ts ? undefined : thread_ts;
}

/** Turns Slack's payloads into events, and says when to acknowledge them. */
export class Inbox {
  readonly #api: SlackApi;
  readonly #host: Host;

  constructor(api: SlackApi, host: Host) {
    this.#api = api;
    this.#host = host;
  }

  /**
   * Resolves when the payload has been dealt with, or when Slack will wait no longer. False means that it was
   * neither stored nor could the person be told: left unacknowledged, Slack sends it again or shows its own error.
   */
  async take(body: unknown): Promise<boolean> {
    const { data } = payload.safeParse(body);
    if (!data) return true;
    const succeeds = (work: Promise<unknown>): Promise<boolean> =>
      work.then(
        () => true,
        (error: Error) => {
          this.#host.log.warn(`an event from Slack was not taken: ${error.message}`);
          return false;
        },
      );
    // A message cannot be read until the bot knows its own id, and must not be acknowledged unread.
    if (data.type === "event_callback" && !(await succeeds(this.#api.identity()))) return false;
    return waitAtMost(ACK_WITHIN_MS, succeeds(this.#handle(data)), true);
  }

  async #handle(data: Payload): Promise<void> {
    switch (data.type) {
      case "event_callback":
        return this.#message(data.event, await this.#api.identity());
      case "block_actions":
        return this.#press(data);
      case "view_submission":
        return this.#answer(data.view.id, data.user, data.view.press, data.view.reason);
      case undefined:
        return this.#slashCommand(data);
    }
  }

  async #message(message: SlackMessage, self: Identity): Promise<void> {
    const conversation = conversationOf(message.channel, threadOf(message));
    if (message.user === self.userId || message.bot_id === self.botId) {
      const key = message.blocks?.find((block) => block.type === "actions")?.block_id;
      if (!key) return;
      return this.#host
        .receive({ type: "posted", key, message: { conversation, id: message.ts } })
        .catch(() => this.#host.log.debug("could not store the echo of a card"));
    }
    const command = commandIn(message.text, self.userId);
    const senderId = message.user ?? message.bot_id;
    if (!command || !senderId) return;
    // An app that posts with a person's token bears that person's id, and only these fields give it away.
    const human = !message.bot_id && !message.app_id && message.subtype !== "bot_message" && senderId !== SLACKBOT;
    await this.#report(
      {
        type: "text",
        // Not the `event_id`: a mention arrives as both `message` and `app_mention`, with one each.
        id: `${message.channel}:${message.ts}`,
        sender: { id: senderId, human },
        conversation,
        messageId: message.ts,
        ...command,
      },
      async (reply) => (human ? this.#api.whisper(conversation, senderId, reply) : undefined),
    );
  }

  #slashCommand(slash: SlashCommand): Promise<void> {
    return this.#report(
      {
        type: "text",
        id: slash.trigger_id,
        sender: { id: slash.user_id, name: slash.user_name, human: true },
        conversation: conversationOf(slash.channel_id),
        text: `${slash.command} ${typedText(slash.text)}`.trimEnd(),
      },
      (reply) => this.#api.respond(slash.response_url, reply),
    );
  }

  async #press(action: Extract<Payload, { type: "block_actions" }>): Promise<void> {
    const { trigger_id, user, channel, message, actions } = action;
    const press = { token: actions[0].value, channel: channel.id, ts: message.ts, threadTs: threadOf(message) };
    if (actions[0].action_id !== ASK_REASON) return this.#answer(trigger_id, user, press);
    await this.#api.openModal(trigger_id, reasonModal(press)).catch((error: Error) => {
      this.#host.log.warn(`could not open the form for a reason: ${error.message}`);
      return this.#api.whisper(conversationOf(press.channel, press.threadTs), user.id, NO_MODAL);
    });
  }

  #answer(id: string, user: SlackUser, press: Press, reason?: string): Promise<void> {
    const conversation = conversationOf(press.channel, press.threadTs);
    return this.#report(
      {
        type: "button",
        id,
        sender: { id: user.id, name: user.username, human: true },
        conversation,
        token: press.token,
        message: { conversation, id: press.ts },
        reason,
      },
      (reply) => this.#api.whisper(conversation, user.id, reply),
    );
  }

  async #report(event: TextEvent | ButtonEvent, tell: Tell): Promise<void> {
    try {
      await this.#host.receive({
        ...event,
        // After a button that counted, the card itself is the reply.
        reply: async (reply) => (reply.accepted && event.type === "button" ? undefined : tell(reply)),
      });
    } catch (error) {
      this.#host.log.warn(`could not store what ${event.sender.id} sent: ${(error as Error).message}`);
      await tell(NOT_STORED);
    }
  }
}
