import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { type Adapter, type Block, type Connection, type Host, type Message, z } from "../../src/channel/index.ts";

const OPERATOR = "operator";
const conversation = { id: "terminal", direct: true };

const config = z.strictObject({
  allowFrom: z.array(z.string()).default([OPERATOR]).describe("Whoever is at the terminal"),
});

/** Each line of a code block starts with a bar, so that untrusted text cannot imitate a line of the card. */
function lines(block: Block): string {
  switch (block.type) {
    case "heading":
      return `\n${block.text}`;
    case "text":
      return `  ${block.text}`;
    case "field":
      return `  ${block.label}: ${block.at === undefined ? block.text : new Date(block.at).toLocaleString()}`;
    case "code":
      return `  │ ${block.text.replaceAll("\n", "\n  │ ")}`;
  }
}

function print({ blocks }: Message): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write(`${blocks.map(lines).join("\n")}\n`, (error) => (error ? reject(error) : resolve()));
  });
}

function connect(host: Host): Connection {
  return {
    async listen({ signal, ready }) {
      const input = createInterface({ input: process.stdin, signal });
      ready();
      for await (const text of input) {
        const sender = { id: OPERATOR, human: true };
        // Whatever is typed here is a command for Countersign, so the slash is optional.
        await host.receive({
          type: "text",
          id: randomUUID(),
          sender,
          conversation,
          text,
          mentioned: true,
          reply: print,
        });
      }
      // With no input, as under a service manager, cards are still shown and the CLI can answer them.
      if (!signal.aborted) await once(signal, "abort");
    },
    resolve: async () => conversation,
    async post(_, message, { key }) {
      await print(message);
      return { conversation, id: key };
    },
    update: (_, message) => print(message),
    remove: async () => {},
  };
}

/** Cards on standard output, and answers from standard input. */
export const terminal: Adapter<z.infer<typeof config>> = {
  name: "terminal",
  title: "Terminal",
  config,
  credentials: [],
  approvers: { exec: ["allowFrom"], plugin: ["allowFrom"] },
  nativeDelivery: "auto",
  pacing: { account: [], direct: [], group: [] },
  commandPrefixes: ["/"],
  forms: { userId: OPERATOR, address: OPERATOR },
  parseUserId: (entry) => (entry === OPERATOR ? entry : undefined),
  parseAddress: (to) => (to === OPERATOR ? { type: "user", id: to } : undefined),
  fits: () => true,
  open: async (_, host) => connect(host),
};
