import {
  type AutocompleteInteraction,
  type ButtonInteraction,
  type ChatInputCommandInteraction,
  type Interaction,
  InteractionContextType,
  MessageFlags,
  type ModalSubmitInteraction,
} from "discord.js";
import {
  type ButtonEvent,
  type CommandInfo,
  type Host,
  type Message,
  type Reply,
  type TextEvent,
  waitAtMost,
} from "../../src/channel/index.ts";
import { commandText, idChoices } from "./commands.ts";
import { messageOptions, readCustomId, reasonIn, reasonModal } from "./components.ts";
import { restError } from "./errors.ts";

/** Autocompletion cannot be deferred, and Discord waits 3 s. */
const AUTOCOMPLETE_WAIT_MS = 1500;
const ACKNOWLEDGEMENT_WAIT_MS = 2000;

const NOT_STORED: Message = {
  blocks: [{ type: "text", text: "Countersign could not store that, so it may not have counted. Please try again." }],
  actions: [],
};

type UserEvent = Pick<TextEvent, "id" | "sender" | "conversation">;

/**
 * Turns interactions into events, and acknowledges each without waiting for the store. Replies go through the
 * interaction's `webhook`, because `editReply` and `followUp` refuse one that an earlier process acknowledged.
 */
export class Interactions {
  readonly #host: Host;
  #previousEvent: Promise<unknown> = Promise.resolve();

  constructor(host: Host) {
    this.#host = host;
  }

  /** Never rejects. Commands and buttons of another program that uses the same bot are left for it to answer. */
  async handle(interaction: Interaction): Promise<void> {
    try {
      await this.#dispatch(interaction);
    } catch (error) {
      this.#host.log.warn(`Interaction ${interaction.id} could not be read: ${(error as Error).message}`);
    }
  }

  /** Reports a reply to a message, after the interactions that came before it. Never rejects. */
  async handleReply(event: TextEvent): Promise<void> {
    await this.#report(event, Promise.resolve(true)).catch((error: Error) =>
      this.#host.log.warn(`Reply ${event.id} could not be stored: ${error.message}`),
    );
  }

  async #dispatch(interaction: Interaction): Promise<void> {
    const { id, user, channelId, guildId, context } = interaction;
    if (!channelId) return;
    const event: UserEvent = {
      id,
      sender: { id: user.id, name: user.username, human: !user.bot && !user.system },
      conversation: { id: channelId, direct: !guildId && context !== InteractionContextType.PrivateChannel },
    };

    if (interaction.isAutocomplete()) {
      if (this.#commandOf(interaction)) await this.#suggest(interaction, event);
    } else if (interaction.isChatInputCommand()) {
      const command = this.#commandOf(interaction);
      if (command)
        await this.#command(interaction, { ...event, type: "text", text: commandText(interaction, command) });
    } else if (interaction.isButton() || interaction.isModalSubmit()) {
      const control = readCustomId(interaction.customId);
      if (control?.asksReason) {
        if (interaction.isButton()) await this.#succeeded(interaction.showModal(reasonModal(control.token)));
      } else if (control) {
        await this.#press(interaction, {
          ...event,
          type: "button",
          token: control.token,
          message: interaction.message ? { conversation: event.conversation, id: interaction.message.id } : undefined,
          reason: interaction.isModalSubmit() ? reasonIn(interaction) : undefined,
        });
      }
    }
  }

  #commandOf({ commandName }: { commandName: string }): CommandInfo | undefined {
    return this.#host.commands?.find(({ name }) => name === commandName);
  }

  async #suggest(interaction: AutocompleteInteraction, { sender, conversation }: UserEvent): Promise<void> {
    const lookup = this.#host.pending(sender, conversation).catch(() => []);
    const pending = await waitAtMost(AUTOCOMPLETE_WAIT_MS, lookup, []);
    await this.#succeeded(interaction.respond(idChoices(interaction, pending)));
  }

  /** A command shows a private "thinking" line, which must then become the reply or go away. */
  async #command(interaction: ChatInputCommandInteraction, event: TextEvent): Promise<void> {
    const acknowledged = this.#succeeded(interaction.deferReply({ flags: MessageFlags.Ephemeral }));
    let replied = false;
    const reply = async (message: Message): Promise<void> => {
      replied = true;
      await acknowledged;
      await this.#succeeded(interaction.webhook.editMessage("@original", messageOptions(message)));
    };
    await this.#report({ ...event, reply }, acknowledged).catch(() => (replied ? undefined : reply(NOT_STORED)));
    // A replayed command cannot be acknowledged again, and its first reply must stay.
    if (!replied && (await acknowledged)) await this.#succeeded(interaction.deleteReply());
  }

  /** A press shows nothing by itself. If it counts, the card changes; otherwise a private message says why not. */
  async #press(interaction: ButtonInteraction | ModalSubmitInteraction, event: ButtonEvent): Promise<void> {
    const acknowledged = this.#succeeded(interaction.deferUpdate());
    const tell = async (message: Message): Promise<void> => {
      await acknowledged;
      await this.#succeeded(interaction.webhook.send(messageOptions(message, MessageFlags.Ephemeral)));
    };
    const reply = async (message: Reply): Promise<void> => (message.accepted ? undefined : tell(message));
    await this.#report({ ...event, reply }, acknowledged).catch(() => tell(NOT_STORED));
  }

  /** Lets the acknowledgement go out first, since a slow SQLite blocks the whole process. Events keep their order. */
  async #report(event: TextEvent | ButtonEvent, acknowledged: Promise<boolean>): Promise<void> {
    const sent = waitAtMost(ACKNOWLEDGEMENT_WAIT_MS, acknowledged);
    this.#previousEvent = this.#previousEvent.then(() => sent);
    await this.#previousEvent;
    await this.#host.receive(event);
  }

  /** Whether Discord accepted a response. A failure is only logged, because the person's answer counts either way. */
  async #succeeded(response: Promise<unknown>): Promise<boolean> {
    try {
      await response;
      return true;
    } catch (error) {
      this.#host.log.warn(`A response to an interaction did not arrive: ${restError(error).message}`);
      return false;
    }
  }
}
