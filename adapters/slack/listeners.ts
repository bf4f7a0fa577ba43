import type { App, BlockButtonAction, RespondFn, SlashCommand } from "@slack/bolt";
import { type ButtonEvent, type Host, type Message, type TextEvent, z } from "../../src/channel/index.ts";
import { conversationOf } from "./address.ts";
import { respondPrivately, type SlackApi } from "./api.ts";
import { ASK_REASON } from "./buttons.ts";
import { typedMessage, typedText } from "./markup.ts";
import { type Press, REASON_MODAL, readSubmission, reasonModal } from "./reason-modal.ts";

const SLACKBOT = "USLACKBOT";

const notice = (text: string): Message => ({ blocks: [{ type: "text", text }], actions: [] });
const NOT_STORED = notice("Countersign could not store that. If it was an answer, give it again in a moment.");
const NO_MODAL = notice("The form did not open. Try again, or type !approve with the id, deny, and your reason.");

/** A newly posted message. Edits, deletions and Slack's own notices do not match. */
const newMessage = z.object({
  subtype: z.enum(["thread_broadcast", "bot_message", "file_share"]).optional(),
  // An edit that adds a mention arrives with no subtype, and only this field shows that it is an edit.
  edited: z.never().optional(),
  channel: z.string(),
  ts: z.string(),
  thread_ts: z.string().optional(),
  // The author of the thread's first message. A reply that is also sent to the channel has `root` instead.
  parent_user_id: z.string().optional(),
  root: z.object({ user: z.string().optional() }).optional(),
  text: z.string(),
  user: z.string().optional(),
  bot_id: z.string().optional(),
  app_id: z.string().optional(),
  blocks: z.array(z.object({ type: z.string(), block_id: z.string().optional() })).optional(),
});

type SlackUser = { id: string; username?: string };
type SendReply = (message: Message) => Promise<void>;

/** Slack gives a thread's first message its own `ts` as `thread_ts`, but that message is in the channel. */
function threadOf({ ts, thread_ts }: { ts: string; thread_ts?: string }): string | undefined {
  return thread_ts === ts ? undefined : thread_ts;
}

/** Reports messages, slash commands, presses and submitted forms to the host. The receiver acknowledges them. */
export function addListeners(app: App, api: SlackApi, host: Host): void {
  app.event(/^(message|app_mention)$/, ({ event }) => onMessage(event));
  app.command(/^\//, ({ command, respond }) => onSlashCommand(command, respond));
  app.action<BlockButtonAction>({ type: "block_actions" }, ({ body, action }) => onPress(body, action));
  app.view(REASON_MODAL, ({ body, view }) => {
    const { press, reason } = readSubmission(view);
    return reportPress(view.id, body.user, press, reason);
  });

  async function onMessage(event: unknown): Promise<void> {
    const { data: message } = newMessage.safeParse(event);
    if (!message) return;
    const self = await api.identity();
    const conversation = conversationOf(message.channel, threadOf(message));
    if (message.user === self.userId || message.bot_id === self.botId) {
      const key = message.blocks?.find((block) => block.type === "actions" || block.type === "section")?.block_id;
      if (!key) return;
      return host
        .receive({ type: "posted", key, message: { conversation, id: message.ts } })
        .catch(() => host.log.debug("could not store the message id of a posted card"));
    }
    const typed = typedMessage(message.text, self.userId);
    const replyTo = (message.parent_user_id ?? message.root?.user) === self.userId ? conversation.threadId : undefined;
    const isForBot = typed.mentioned || /^[/!]/.test(typed.text) || (replyTo && typed.text);
    const senderId = message.user ?? message.bot_id;
    if (!isForBot || !senderId) return;
    // A message that an app posts with a person's token has that person's id. Only these fields show the app.
    const human = !message.bot_id && !message.app_id && message.subtype !== "bot_message" && senderId !== SLACKBOT;
    await report(
      {
        type: "text",
        // A mention arrives twice, as `message` and as `app_mention`, with a different `event_id` each time.
        id: `${message.channel}:${message.ts}`,
        sender: { id: senderId, human },
        conversation,
        messageId: message.ts,
        ...typed,
        ...(replyTo && { replyTo }),
      },
      async (reply) => (human ? api.postEphemeral(conversation, senderId, reply) : undefined),
    );
  }

  function onSlashCommand(slash: SlashCommand, respond: RespondFn): Promise<void> {
    return report(
      {
        type: "text",
        id: slash.trigger_id,
        sender: { id: slash.user_id, name: slash.user_name, human: true },
        conversation: conversationOf(slash.channel_id),
        text: `${slash.command} ${typedText(slash.text ?? "")}`.trimEnd(),
      },
      (reply) => respondPrivately(respond, reply),
    );
  }

  async function onPress(
    { trigger_id, user, channel, message }: BlockButtonAction,
    { action_id, value }: BlockButtonAction["actions"][number],
  ): Promise<void> {
    if (!channel || value === undefined) return;
    // A press on a private reply comes without its message.
    const press = { token: value, channel: channel.id, ts: message?.ts, threadTs: message && threadOf(message) };
    if (action_id !== ASK_REASON) return reportPress(trigger_id, user, press);
    await api.openModal(trigger_id, reasonModal(press)).catch((error: Error) => {
      host.log.warn(`could not open the form for a reason: ${error.message}`);
      return api.postEphemeral(conversationOf(press.channel, press.threadTs), user.id, NO_MODAL);
    });
  }

  function reportPress(id: string, user: SlackUser, press: Press, reason?: string): Promise<void> {
    const conversation = conversationOf(press.channel, press.threadTs);
    return report(
      {
        type: "button",
        id,
        sender: { id: user.id, name: user.username, human: true },
        conversation,
        token: press.token,
        message: press.ts ? { conversation, id: press.ts } : undefined,
        reason,
      },
      (reply) => api.postEphemeral(conversation, user.id, reply),
    );
  }

  async function report(event: TextEvent | ButtonEvent, sendReply: SendReply): Promise<void> {
    try {
      await host.receive({
        ...event,
        // An accepted press needs no reply, because the card changes to show it.
        reply: async (reply) => (reply.accepted && event.type === "button" ? undefined : sendReply(reply)),
      });
    } catch (error) {
      host.log.warn(`could not store what ${event.sender.id} sent: ${(error as Error).message}`);
      await sendReply(NOT_STORED);
    }
  }
}
