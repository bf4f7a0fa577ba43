import { setTimeout as sleep } from "node:timers/promises";
import {
  type APIApplicationCommandAutocompleteInteraction,
  type APIInteraction,
  type APIInteractionResponse,
  InteractionResponseType as Callback,
  ChannelType,
  InteractionType,
  MessageFlags,
  Routes,
} from "discord-api-types/v10";
import type { ButtonEvent, Host, Message, Reply, TextEvent } from "../../src/channel/index.ts";
import type { Api } from "./api.ts";
import { commandText, idChoices } from "./commands.ts";
import { messageBody, readCustomId, reasonIn, reasonModal } from "./components.ts";
import { restError } from "./errors.ts";

/** Autocompletion cannot be deferred, and Discord waits 3 s. */
const AUTOCOMPLETE_WAIT_MS = 1500;
const HEAD_START_MS = 2000;

const NOT_STORED: Message = {
  blocks: [{ type: "text", text: "Countersign could not store that, so it may not have counted. Please try again." }],
  actions: [],
};

type Deed = Pick<TextEvent, "id" | "sender" | "conversation">;

/** Turns interactions into events, and acknowledges each without waiting for the store. */
export class Interactions {
  readonly #api: Api;
  readonly #host: Host;
  #lastTurn: Promise<unknown> = Promise.resolve();

  constructor(api: Api, host: Host) {
    this.#api = api;
    this.#host = host;
  }

  /** Never rejects. What another program asked for with the same bot is left for that program to answer. */
  async handle(interaction: APIInteraction): Promise<void> {
    try {
      await this.#dispatch(interaction);
    } catch (error) {
      this.#host.log.warn(`Interaction ${interaction.id} could not be read: ${(error as Error).message}`);
    }
  }

  async #dispatch(interaction: APIInteraction): Promise<void> {
    const user = interaction.member?.user ?? interaction.user;
    if (!user || !interaction.channel) return;
    const deed: Deed = {
      id: interaction.id,
      sender: { id: user.id, name: user.username, human: !user.bot && !user.system },
      conversation: { id: interaction.channel.id, direct: interaction.channel.type === ChannelType.DM },
    };

    if (interaction.type === InteractionType.ApplicationCommandAutocomplete) {
      if (interaction.data.name === "approve") await this.#suggest(interaction, deed);
    } else if (interaction.type === InteractionType.ApplicationCommand) {
      const text = commandText(interaction.data);
      if (text) await this.#command(interaction, { ...deed, type: "text", text });
    } else if (interaction.type !== InteractionType.Ping) {
      const control = readCustomId(interaction.data.custom_id);
      if (control?.asksReason) {
        await this.#acknowledge(interaction, { type: Callback.Modal, data: reasonModal(control.token) });
      } else if (control) {
        await this.#press(interaction, {
          ...deed,
          type: "button",
          token: control.token,
          message: interaction.message && { conversation: deed.conversation, id: interaction.message.id },
          reason: interaction.type === InteractionType.ModalSubmit ? reasonIn(interaction.data) : undefined,
        });
      }
    }
  }

  async #suggest(interaction: APIApplicationCommandAutocompleteInteraction, deed: Deed): Promise<void> {
    const pending = await Promise.race([
      this.#host.pending(deed.sender, deed.conversation).catch(() => []),
      sleep(AUTOCOMPLETE_WAIT_MS, [], { ref: false }),
    ]);
    const data = { choices: idChoices(interaction.data, pending) };
    await this.#acknowledge(interaction, { type: Callback.ApplicationCommandAutocompleteResult, data });
  }

  /** A command shows a private "thinking" line, which must then become the reply or go away. */
  async #command(interaction: APIInteraction, event: TextEvent): Promise<void> {
    const acknowledged = this.#acknowledge(interaction, {
      type: Callback.DeferredChannelMessageWithSource,
      data: { flags: MessageFlags.Ephemeral },
    });
    const placeholder = Routes.webhookMessage(interaction.application_id, interaction.token);
    let replied = false;
    const reply = async (message: Message): Promise<void> => {
      replied = true;
      await acknowledged;
      await this.#respond("patch", placeholder, messageBody(message));
    };
    await this.#report({ ...event, reply }, acknowledged).catch(() => (replied ? undefined : reply(NOT_STORED)));
    // A replayed command cannot be acknowledged again, and its first reply must stay.
    if (!replied && (await acknowledged)) await this.#respond("delete", placeholder);
  }

  /** A press shows nothing by itself. If it counts, the card changes; otherwise a private message says why not. */
  async #press(interaction: APIInteraction, event: ButtonEvent): Promise<void> {
    const acknowledged = this.#acknowledge(interaction, { type: Callback.DeferredMessageUpdate });
    const tell = async (message: Message): Promise<void> => {
      await acknowledged;
      const followUps = Routes.webhook(interaction.application_id, interaction.token);
      await this.#respond("post", followUps, messageBody(message, MessageFlags.Ephemeral));
    };
    const reply = async (message: Reply): Promise<void> => (message.accepted ? undefined : tell(message));
    await this.#report({ ...event, reply }, acknowledged).catch(() => tell(NOT_STORED));
  }

  /** The acknowledgement gets a head start, since a slow SQLite blocks the whole process. Events keep their order. */
  async #report(event: TextEvent | ButtonEvent, acknowledged: Promise<boolean>): Promise<void> {
    const headStart = Promise.race([acknowledged, sleep(HEAD_START_MS, false, { ref: false })]);
    this.#lastTurn = this.#lastTurn.then(() => headStart);
    await this.#lastTurn;
    await this.#host.receive(event);
  }

  #acknowledge({ id, token }: APIInteraction, response: APIInteractionResponse): Promise<boolean> {
    return this.#respond("post", Routes.interactionCallback(id, token), response);
  }

  /** Whether Discord took it. An answer counts either way. */
  async #respond(method: "post" | "patch" | "delete", route: `/${string}`, body?: unknown): Promise<boolean> {
    try {
      await this.#api.call(method, route, { body });
      return true;
    } catch (error) {
      this.#host.log.warn(`A response to an interaction did not arrive: ${restError(error).message}`);
      return false;
    }
  }
}
