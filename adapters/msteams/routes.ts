import { AsyncLocalStorage } from "node:async_hooks";
import type { IActivity } from "@microsoft/teams.api";
import type { App } from "@microsoft/teams.apps";
import { type Host, plainText, type TextEvent, waitAtMost } from "../../src/channel/index.ts";
import { decodeConversation } from "./address.ts";
import { buttonEvent, senderOf, textEvent } from "./events.ts";
import type { References } from "./references.ts";

/** Teams waits 5 s for an invoke and 15 s for anything else. The rest is left for the network. */
const INVOKE_DEADLINE_MS = 3_500;
const MESSAGE_DEADLINE_MS = 10_000;

const NOT_YET = "Not confirmed yet. The card will change if your answer counts; if it does not change, press again.";
const NOT_STORED = "Your answer could not be stored. Press again in a moment.";
const NO_REPLY = "The card changes once an answer counts.";

/** When the current request arrived, by `performance.now()`. The time spent checking its token counts as well. */
export const arrivalTime = new AsyncLocalStorage<number>();

function msLeft(deadlineMs: number): number {
  const now = performance.now();
  return (arrivalTime.getStore() ?? now) + deadlineMs - now;
}

/** Tells the app what to do with presses, messages and all other activities. */
export function addRoutes(app: App, host: Host, references: References): void {
  /** Whether the work succeeded. Teams may already have its response, so a failure is logged here. */
  function stored(what: string, work: Promise<void>): Promise<boolean> {
    return work.then(
      () => true,
      (error: Error) => {
        host.log.warn(`could not store ${what}: ${error.message}`);
        return false;
      },
    );
  }

  async function saveReference(activity: IActivity): Promise<void> {
    const { id, direct } = decodeConversation(activity.conversation.id);
    const sender = senderOf(activity);
    if (activity.serviceUrl) await references.saveServiceUrl(id, activity.serviceUrl);
    // An admin can install the app for someone else, so only a message or a press shows whose chat this is.
    const isFromOwner = activity.type === "message" || activity.type === "invoke";
    if (direct && isFromOwner && sender.human) await references.savePersonalChat(sender.id, id);
  }

  /** The reference is saved first, because a reply to the command needs it. */
  async function store(activity: IActivity, command?: TextEvent): Promise<boolean> {
    const saved = await stored("a conversation reference", saveReference(activity));
    return command ? stored("a command", host.receive(command)) : saved;
  }

  /** An activity is acknowledged only once it is stored. If Teams sends it again, it still counts once. */
  async function acknowledge(storing: Promise<boolean>): Promise<{ status: 200 | 503 }> {
    return { status: (await waitAtMost(msLeft(MESSAGE_DEADLINE_MS), storing, false)) ? 200 : 503 };
  }

  // The response's message is shown only to the person who pressed.
  app.on("card.action", async ({ activity }) => {
    const event = buttonEvent(activity);
    if (!event) return { status: 501 };
    let reply: string | undefined;
    event.reply = async (message) => {
      reply = plainText(message);
    };
    const receiving = stored("an answer", host.receive(event)).then((ok) => (ok ? NO_REPLY : NOT_STORED));
    void stored("a conversation reference", saveReference(activity));
    const fallback = await waitAtMost(msLeft(INVOKE_DEADLINE_MS), receiving, NOT_YET);
    return { statusCode: 200, type: "application/vnd.microsoft.activity.message", value: reply ?? fallback };
  });

  // The SDK runs the first route that matches, so this gets everything but presses.
  app.use(({ activity }) =>
    acknowledge(store(activity, activity.type === "message" ? textEvent(activity) : undefined)),
  );
}
