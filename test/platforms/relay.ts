import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";

/**
 * Puts a TCP relay between a bot and its fake, by changing the bot's config. Its mode is `passing`, `refusing`
 * (each connection is reset) or `hanging` (each is taken, and never answered).
 */
export async function relayFor(bot) {
  const written = JSON.stringify(bot.config);
  const [fakeHost, fakePort] = /127\.0\.0\.1:(\d+)/.exec(written);
  const clients = new Set();
  let mode = "passing";

  const server = createServer({ noDelay: true }, (client) => {
    if (mode === "refusing") return client.resetAndDestroy();
    const fake = connect({ host: "127.0.0.1", port: Number(fakePort), noDelay: true });
    clients.add(client);
    client.on("data", (bytes) => mode === "passing" && fake.write(bytes));
    client.on("error", () => {}).on("close", () => clients.delete(client) && fake.destroy());
    fake.on("error", () => client.destroy()).pipe(client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  bot.config = JSON.parse(written.replaceAll(fakeHost, `127.0.0.1:${server.address().port}`));

  function become(next) {
    mode = next;
    if (next !== "hanging") for (const client of clients) client.destroy();
  }
  onTestFinished(() => {
    become("refusing");
    server.close();
  });
  return { become };
}
