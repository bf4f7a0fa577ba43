import { onTestFinished, vi } from "vitest";

/** Another program that polls with the bot's token, so that Telegram ends each of the server's polls. */
export function startSecondPoller({ config: { apiRoot, botToken } }) {
  const stopped = new AbortController();
  const poll = () => fetch(`${apiRoot}/bot${botToken}/getUpdates?timeout=25`, { signal: stopped.signal });
  const polling = (async () => {
    while (!stopped.signal.aborted)
      await poll()
        .then((response) => response.text())
        .catch(() => {});
  })();
  const stop = () => {
    stopped.abort();
    return polling;
  };
  onTestFinished(stop);
  return stop;
}

/** The first account's wait, as an admin sees it on this server. */
export function retriesOf(server) {
  const connection = async () => (await (await server.call("GET", "/console/channels")).json()).connections[0];
  const tryNow = ({ at }, token) =>
    server.call("POST", "/console/try-now", { token, body: { name: "telegram/default", at } });
  async function waitAfter(earlier) {
    const isNew = (next) => next && next.at !== earlier?.at;
    return vi.waitUntil(async () => [(await connection()).nextTry].find(isNew), { timeout: 20_000, interval: 20 });
  }
  return {
    connection,
    tryNow,
    /** Each failed try doubles the wait, so this reaches a long one quickly. It gives that wait. */
    async failEarly(times) {
      let next = await waitAfter();
      for (let count = 0; count < times; count += 1) {
        await tryNow(next);
        next = await waitAfter(next);
      }
      return next;
    },
  };
}
