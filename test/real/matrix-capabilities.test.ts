import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { matrix } from "../../adapters/matrix/index.ts";
import { CHOICE_REACTIONS } from "../../src/channel/index.ts";
import { connect } from "../fakes/matrix/connected.ts";
import { decryptFile } from "../fakes/matrix/media.ts";
import { openCard } from "../fakes/matrix/samples.ts";
import { startSynapse } from "./synapse.ts";

let synapse = null;
beforeAll(async () => {
  synapse = await startSynapse();
});
afterAll(() => synapse?.stop());

const question = (count) => ({
  headline: { text: "main asks: which?", grave: false },
  blocks: [],
  actions: [],
  choices: Array.from({ length: count }, (_, index) => ({ label: `Option ${index + 1}`, token: "t" })),
});

async function room(encrypted) {
  const [bot, approver] = await Promise.all([synapse.createUser("bot"), synapse.createUser("approver")]);
  if (encrypted) await approver.enableEncryption();
  const to = await approver.createRoom({ members: [bot], encrypted });
  const connected = await connect({ ...bot.config, encryption: encrypted });
  return { ...connected, approver, to, messages: () => approver.messages(to, { from: bot }) };
}

describe.each([false, true])("encrypted: %s", (encrypted) => {
  test("ten choices are listed, answered by reaction, and changed by an edit", async () => {
    const { connection, post, deeds, approver, to, messages } = await room(encrypted);
    const ref = await post({ to }, question(10));
    await expect
      .poll(messages)
      .toMatchObject([
        { encrypted, text: expect.stringMatching(/^main asks.*🔟 Option 10$/s), offers: CHOICE_REACTIONS },
      ]);
    await approver.react(to, ref.id, "2\u20e3");
    await expect.poll(deeds).toMatchObject([{ type: "reaction", emoji: "2\u20e3", messageId: ref.id }]);
    await connection.update(ref, question(1));
    await expect.poll(messages).toMatchObject([{ text: "main asks: which?\n1️⃣ Option 1", offers: ["1️⃣"] }]);
  });

  test("the largest file arrives once in its thread, opens whole, and is removed", async () => {
    const { connection, resolve, approver, to, messages } = await room(encrypted);
    const threadId = await approver.sendText(to, "A thread");
    const file = { name: "change.diff", text: "+\té\n".repeat(matrix.capabilities.files.maxBytes / 5) };
    const upload = async () => connection.upload(await resolve({ to, threadId }), file, { key: "key-1" });
    const ref = await upload();
    expect(await upload()).toEqual(ref);
    await expect
      .poll(messages)
      .toMatchObject([{ threadId, encrypted, content: { msgtype: "m.file", body: file.name } }]);

    const [{ content }] = await messages();
    expect("url" in content).toBe(!encrypted);
    const stored = await approver.download(content.url ?? content.file.url);
    expect(stored.includes("+\té\n+\té\n")).toBe(!encrypted);
    expect((encrypted ? decryptFile(content.file, stored) : stored.toString()) === file.text).toBe(true);
    await connection.remove(ref);
    expect(await messages()).toEqual([]);
  });

  test("a reply to a card, and a thread under it, name the card", async () => {
    const { post, deeds, approver, to } = await room(encrypted);
    const { id } = await post({ to }, openCard());
    await approver.sendText(to, "no, just talk");
    await approver.sendText(to, "> <@bot:localhost> Approval needed\n\nno, not today", { replyTo: id });
    await approver.sendText(to, "deny", { threadId: id });
    await expect.poll(deeds).toMatchObject([
      { text: "no, not today", replyTo: id },
      { text: "deny", replyTo: id },
    ]);
  });
});

test("a file over the homeserver's own limit is refused with that limit", async () => {
  const { connection, resolve, to } = await room(false);
  const file = { name: "large.txt", text: "x".repeat(50 * 1024 * 1024 + 1) };
  await expect(connection.upload(await resolve({ to }), file, { key: "key-1" })).rejects.toMatchObject({
    code: "too-large",
    message: expect.stringContaining("takes 52428800"),
  });
});
