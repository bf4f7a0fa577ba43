import type { ProgressNotificationParams } from "@modelcontextprotocol/sdk/types.js";
import { type Message, notification, objectOr } from "../messages.ts";
import type { Send } from "../relay.ts";

export const PROGRESS = "notifications/progress";
const EVERY_MS = 5000;
/** Progress must rise with each notification. Ours stays far below any step that the server will report. */
const STEP = 1e-6;

/** Tells the client that a call is still waiting, so that it does not time out. */
export class Progress {
  readonly token: unknown;
  readonly #send: Send;
  #value = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(token: unknown, send: Send) {
    this.token = token;
    this.#send = send;
  }

  /** Sends the text now, and again at intervals until `stop`. */
  show(message: string): void {
    this.stop();
    if (this.token === undefined) return;
    this.#value += STEP;
    const progressToken = this.token as ProgressNotificationParams["progressToken"];
    const params: ProgressNotificationParams = { progressToken, progress: this.#value, message };
    this.#send(notification(PROGRESS, params));
    this.#timer = setTimeout(() => this.show(message), EVERY_MS);
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  /** The server's own notification. If that starts from zero, it is lifted just above ours. */
  follow(message: Message): Message {
    const params = objectOr(message.params);
    if (this.#value === 0 || typeof params.progress !== "number" || params.progress > this.#value) return message;
    this.#value += STEP;
    return { ...message, params: { ...params, progress: this.#value } };
  }
}
