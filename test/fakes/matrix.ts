import { matrix } from "../../adapters/matrix/index.ts";
import { CHOICE_REACTIONS, REACTIONS } from "../../src/channel/index.ts";
import { Homeserver } from "./matrix/homeserver.ts";
import { readContent } from "./matrix/reader.ts";
import { serve } from "./matrix/wire.ts";

const DECISIONS = new Map(Object.entries(REACTIONS).map(([decision, emoji]) => [emoji, decision]));

/** A `FakePlatform`. `server` gives a test the homeserver's own rooms and events. */
export async function startFakeMatrix() {
  const server = new Homeserver();
  const wire = await serve(server);
  const groups = [];
  const roomOfMessage = new Map();
  let last = null;

  function addUser(kind, traits) {
    const number = server.users.size + 1;
    const user = server.addUser(`@${kind}${number}:localhost`, `${kind} ${number}`);
    Object.assign(user, traits, { dms: new Map() });
    wire.admit(user);
    for (const room of groups) server.setMembership(room, user.id, "join");
    return user;
  }

  function seen(room, { event, children }) {
    const own = (type) =>
      children
        .filter((child) => child.event.sender === event.sender)
        .map((child) => child.event.content)
        .filter((content) => content["m.relates_to"]?.rel_type === type);
    const content = own("m.replace").at(-1)?.["m.new_content"] ?? event.content;
    const keys = own("m.annotation").map((reaction) => reaction["m.relates_to"].key);
    const offers = keys.flatMap((key) => DECISIONS.get(key) ?? []);
    const shown = readContent(content);
    // A reader finds what a number means in the line that starts with it.
    const labelOf = (key) =>
      shown.text
        .split("\n")
        .findLast((line) => line.startsWith(`${key} `))
        ?.slice(key.length + 1);
    const choices = CHOICE_REACTIONS.filter((key) => keys.includes(key)).map(labelOf);
    const media = content.msgtype === "m.file" && server.media.get(content.url);
    const file = media ? { name: content.filename ?? content.body, text: media.bytes.toString() } : undefined;
    roomOfMessage.set(event.event_id, room);
    return { id: event.event_id, botId: event.sender, offers, choices, file, ...shown };
  }

  async function react(person, message, key) {
    const room = roomOfMessage.get(message.id);
    // To react again, a person first takes the reaction back.
    const earlier = room.events
      .get(message.id)
      .children.find(({ event }) => event.sender === person.id && event.content["m.relates_to"]?.key === key);
    if (earlier) server.redact(room, person.id, earlier.event.event_id);
    const relation = { rel_type: "m.annotation", event_id: message.id, key };
    send(person, { to: room.id }, "m.reaction", { "m.relates_to": relation });
  }

  /** Sends any event as this person, and gives its id. */
  function send(person, chat, type, content) {
    const thread = chat.threadId && { "m.relates_to": { rel_type: "m.thread", event_id: chat.threadId } };
    last = server.send(server.rooms.get(chat.to), person.id, type, { ...thread, ...content });
    return last.event.event_id;
  }

  return {
    adapter: matrix,
    idempotent: true,
    server,
    send,

    addBot() {
      const { id, token } = addUser("bot", { countersign: true });
      return { id, config: { homeserver: wire.url, accessToken: token } };
    },
    addPerson({ human = true } = {}) {
      const { id, name } = addUser("person", { human });
      return { id, name };
    },
    addGroup() {
      const room = server.addRoom();
      groups.push(room);
      for (const id of server.users.keys()) server.setMembership(room, id, "join");
      return { to: room.id };
    },
    addThread({ to }) {
      const root = server.send(server.rooms.get(to), "@lead:localhost", "m.room.message", {
        msgtype: "m.text",
        body: "A thread",
      });
      return { to, threadId: root.event.event_id };
    },
    directChat(bot, person) {
      const user = server.users.get(bot.id);
      if (!user.dms.has(person.id)) {
        const room = Object.assign(server.addRoom(), { unclaimed: true });
        for (const { id } of [bot, person]) server.setMembership(room, id, "join");
        user.dms.set(person.id, room);
        user.accountData["m.direct"] = { ...user.accountData["m.direct"], [person.id]: [room.id] };
      }
      return { to: user.dms.get(person.id).id };
    },

    messages({ to, threadId }) {
      const room = server.rooms.get(to);
      return (room.threads.get(threadId) ?? [])
        .filter(({ event }) => server.users.get(event.sender)?.countersign && !event.unsigned?.redacted_because)
        .map((entry) => seen(room, entry));
    },
    privateReplies: () => [],

    react,
    press: (person, message, decision) => react(person, message, REACTIONS[decision]),
    choose: (person, message, index) => react(person, message, CHOICE_REACTIONS[index]),
    /** As older clients write it, with a quote of the message. */
    async reply(person, message, text) {
      const room = roomOfMessage.get(message.id);
      const { rel_type, event_id } = room.events.get(message.id).event.content["m.relates_to"] ?? {};
      const quote = `<${message.botId}> ${message.text}`.replace(/^/gm, "> ");
      send(person, { to: room.id }, "m.room.message", {
        msgtype: server.users.get(person.id).human ? "m.text" : "m.notice",
        body: `${quote}\n\n${text}`,
        "m.relates_to": { rel_type, event_id, "m.in_reply_to": { event_id: message.id } },
      });
    },
    async type(person, _bot, chat, text) {
      const msgtype = server.users.get(person.id).human ? "m.text" : "m.notice";
      send(person, chat, "m.room.message", { msgtype, body: text.replace(/^\//, "!") });
    },
    async replay() {
      server.announce({ ...last, position: server.stream.length });
    },

    fail(fault, times) {
      wire.faults.message = { fault, times };
    },
    /** As `fail`, for adding and removing the bot's reactions. */
    failReactions(fault, times) {
      wire.faults.reaction = { fault, times };
    },
    revoke(bot) {
      server.users.get(bot.id).revoked = true;
      server.announce({});
    },
    dropConnections: wire.dropConnections,
    violations: () => [...wire.violations],
    close: wire.close,
  };
}
