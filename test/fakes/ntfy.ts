import { randomBytes } from "node:crypto";
import { ntfy } from "../../adapters/ntfy/index.ts";
import { startFront } from "./ntfy/front.ts";
import { ACCESS, fakeNtfyServer, USERS } from "./ntfy/server.ts";

const DECISIONS = { "Allow once": "allow-once", "Always allow": "allow-always", Deny: "deny" };
/** Past this, ntfy cuts the text that it sends to phones through Firebase. */
const FIREBASE_BYTES = 4000;

const unsupported = (what) => () => {
  throw new Error(`ntfy has no ${what}`);
};

/** An event as a phone shows it. */
function seen({ id, sequence_id, title = "", message, actions = [], click, content_type, attachment }, botId) {
  const labels = actions.filter(({ action }) => action === "http").map(({ label }) => label);
  const text = `${title}\n${message.replace(/^│ ?/gm, "")}`;
  return {
    id: sequence_id ?? id,
    botId,
    text,
    notification: text,
    grave: title.startsWith("🔴"),
    offers: labels.flatMap((label) => DECISIONS[label] ?? []),
    choices: labels.filter((label) => !(label in DECISIONS)),
    effects: [click, content_type, attachment?.url].filter(Boolean),
  };
}

/**
 * People with phones, around an ntfy server: `server` for a real one, or else a fake. With no access control, the first
 * bot has no token.
 */
export async function startFakeNtfy({
  accessControl = true,
  server = fakeNtfyServer({ access: accessControl ? ACCESS : undefined }),
} = {}) {
  const bots = [];
  /** By topic, then by sequence id: each version of a notification, oldest first. */
  const topics = new Map();
  let lastPress = null;

  const front = await startFront(server, (event, token) => {
    if (!topics.has(event.topic)) topics.set(event.topic, new Map());
    const notifications = topics.get(event.topic);
    if (event.event === "message_delete") return notifications.delete(event.sequence_id);
    const botId = bots.find(({ config }) => config.token === token)?.id;
    notifications.set(event.sequence_id, [...(notifications.get(event.sequence_id) ?? []), { event, botId }]);

    const sent = JSON.stringify({ ...event, actions: JSON.stringify(event.actions) }).replace(/[<>&]/g, "\\u0000");
    if (Buffer.byteLength(sent) > FIREBASE_BYTES) front.violations.push("a message is too large for Firebase");
    if (USERS.some((user) => sent.includes(user.token))) front.violations.push("a notification holds a token");
    if (!event.title) front.violations.push("with no title, a phone shows the topic's name");
  });

  /** As the apps do it: with no credentials but those in the action. */
  async function publish({ url, method = "POST", headers, body }) {
    const { origin, pathname, search } = new URL(url);
    if (origin !== front.url) throw new Error(`a button leads to ${origin}`);
    const response = await server(pathname + search, { method, headers, body });
    if (!response.ok) throw new Error(`the button failed: ${await response.text()}`);
    await response.text();
  }

  /** The latest version of the notification that had such a button. */
  function buttonOf({ id }, isIt) {
    for (const [topic, notifications] of topics) {
      const action = notifications
        .get(id)
        ?.flatMap(({ event }) => event.actions ?? [])
        .findLast(({ label }) => isIt(label));
      if (action) return { topic, action };
    }
    throw new Error("the notification has no such button");
  }

  /** Someone who cannot read the topic has no button. Their best try is what it would publish, with a made-up signature. */
  function press(person, message, isIt) {
    const { topic, action } = buttonOf(message, isIt);
    const guess = JSON.stringify(JSON.parse(action.body).with(-1, randomBytes(16).toString("base64url")));
    lastPress = topic === person.id ? action : { ...action, body: guess };
    return publish(lastPress);
  }

  return {
    adapter: ntfy,
    idempotent: true,
    addBot() {
      const { name, token } = USERS[bots.length];
      const hasToken = accessControl || bots.length > 0;
      bots.push({ id: name, config: { url: front.url, ...(hasToken && { token }) } });
      return bots.at(-1);
    },
    addPerson: () => ({ id: `countersign-${randomBytes(12).toString("hex")}`, name: "" }),
    addGroup: unsupported("groups"),
    addThread: unsupported("threads"),
    type: unsupported("typed commands"),
    directChat: (_bot, person) => ({ to: person.id }),
    messages: ({ to }) =>
      [...(topics.get(to)?.values() ?? [])].map((versions) => seen(versions.at(-1).event, versions.at(-1).botId)),
    privateReplies: () => [],
    press: (person, message, decision) => press(person, message, (label) => DECISIONS[label] === decision),
    choose: (person, message, index) => press(person, message, (label) => label === message.choices[index]),
    replay: () => publish(lastPress),
    fail: front.fail,
    revoke: ({ config }) => void front.revoked.add(config.token),
    dropConnections: front.dropConnections,
    violations: () => front.violations,
    close: front.close,

    publish,
    topics: () => [...topics.keys()],
    /** Each version of each notification in a topic, as the server sent it. */
    events: ({ to }) => [...(topics.get(to)?.values() ?? [])].flat().map(({ event }) => event),
  };
}
