import type { ChatEvent, Choice, Connection, Conversation, Host, Message } from "countersign/channel";
import { apiFor } from "./api.ts";
import { toHtml } from "./html.ts";
import type { Config } from "./index.ts";

export type AcmeEvent = {
  id: string;
  user: { id: string; name: string; bot: boolean };
  room: string;
  thread?: string;
  message: string;
} & ({ type: "message"; text: string } | { type: "click"; value: string });

const conversationOf = (id: string, threadId?: string): Conversation => ({ id, threadId, direct: id.startsWith("D") });

function report(event: AcmeEvent): ChatEvent {
  const { id, user, message } = event;
  const conversation = conversationOf(event.room, event.thread);
  const base = { id, conversation, sender: { id: user.id, name: user.name, human: !user.bot } };
  return event.type === "click"
    ? { ...base, type: "button", token: event.value, message: { conversation, id: message } }
    : { ...base, type: "text", text: event.text, messageId: message };
}

const asButton = ({ label, token }: Choice) => ({ label, value: token });

const content = (message: Message) => ({
  html: toHtml(message),
  buttons: message.actions.map(asButton),
  options: message.choices?.map(asButton) ?? [],
});

export function connect(config: Config, host: Host): Connection {
  const call = apiFor(config);
  return {
    async listen({ signal, ready }) {
      try {
        const me = await call<{ id: string }>("GET", "/me", undefined, signal);
        ready();
        for (;;) {
          const after = (await host.state.get(`cursor ${me.id}`)) ?? "0";
          const page = await call<{ events: AcmeEvent[]; next: string }>("POST", "/events", { after }, signal);
          for (const event of page.events) await host.receive(report(event));
          // Move the cursor only once the answers are stored. After a crash before this line, Acme sends them again.
          await host.state.set(`cursor ${me.id}`, page.next);
        }
      } catch (error) {
        if (!signal.aborted) throw error;
      }
    },
    async resolve({ type, id, threadId }) {
      if (type === "conversation") return conversationOf(id, threadId);
      return conversationOf((await call<{ room: string }>("POST", "/dms", { user: id })).room);
    },
    async post(conversation, message, { key }) {
      const body = { room: conversation.id, thread: conversation.threadId, key, ...content(message) };
      return { conversation, id: (await call<{ id: string }>("POST", "/messages", body)).id };
    },
    update: ({ id }, message) => call("PUT", `/messages/${id}`, content(message)),
    remove: ({ id }) => call("DELETE", `/messages/${id}`),
  };
}
