import type { Adapter, Capabilities, Connection, Host, Message } from "../channel/index.ts";

export type Capability = Exclude<keyof Capabilities, "edits" | "notifications">;

export const CAPABILITIES: readonly Capability[] = ["choices", "files", "headline", "replies"];

/** The adapter as if it lacked these capabilities. `onMisuse` is told whenever it is given something that needs one. */
export function without(adapter: Adapter, lacking: readonly Capability[], onMisuse: (what: string) => void): Adapter {
  const capabilities = { ...adapter.capabilities };
  for (const name of lacking) delete capabilities[name];

  function checked(message: Message): Message {
    if (message.choices?.length && !capabilities.choices) onMisuse("choices went to an adapter that shows none");
    if (message.headline && !capabilities.headline) onMisuse("a headline went to an adapter that shows none");
    return message;
  }

  const withoutReplies = (host: Host): Host => ({
    ...host,
    receive: (event) => host.receive(event.type === "text" ? { ...event, replyTo: undefined } : event),
  });

  return {
    ...adapter,
    capabilities,
    async open(config, host): Promise<Connection> {
      const full = await adapter.open(config, capabilities.replies ? host : withoutReplies(host));
      return {
        listen: (session) => full.listen(session),
        resolve: (address) => full.resolve(address),
        post: (conversation, message, options) => full.post(conversation, checked(message), options),
        update: (ref, message) => full.update(ref, checked(message)),
        remove: (ref) => full.remove(ref),
        upload: capabilities.files && full.upload?.bind(full),
        webhook: full.webhook?.bind(full),
      };
    },
  };
}
