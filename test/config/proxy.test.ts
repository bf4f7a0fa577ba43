import { expect, test } from "vitest";
import { telegram } from "../../adapters/telegram/index.ts";
import { z } from "../../src/channel/index.ts";
import { loadConfig } from "../../src/config/load.ts";

const URL_WITH_LOGIN = "http://ann:open%2Fsesame@proxy.example.org:3128";

const load = (keys, { adapter = telegram, ...options } = {}) =>
  loadConfig(
    { path: "config.json5", content: { channels: { telegram: keys } } },
    { adapters: [adapter], fallback: adapter, env: { EGRESS: URL_WITH_LOGIN }, ...options },
  );

test("accounts inherit a proxy, which may be a reference, and its password is a secret", async () => {
  const accounts = { a: { botToken: "1:a" }, b: { botToken: "2:b", proxy: " other.example.org:8080 " } };
  const config = await load({ proxy: "${EGRESS}", accounts });
  expect(config.accounts.map(({ settings }) => settings.proxy)).toEqual([URL_WITH_LOGIN, "other.example.org:8080"]);
  expect(config.secrets).toEqual(["open/sesame"]);
});

test.each(["", "socks5://ann:sesame@host:1080", "http://ann:open/sesame@host", "http://host/proxy.pac"])(
  "the proxy %j is refused, and is not quoted",
  async (proxy) => {
    const { message } = await load({ botToken: "1:a", proxy }).catch((error) => error);
    expect(message).toContain("channels.telegram.proxy: expected an HTTP proxy's URL");
    expect(message).not.toContain("sesame");
  },
);

test("a missing variable stops only the commands that need the account", async () => {
  const keys = { botToken: "1:a", proxy: "env:MISSING" };
  await expect(load(keys)).rejects.toThrow("channels.telegram.proxy: the environment variable MISSING is not set");
  expect((await load(keys, { needs: () => false })).accounts).toHaveLength(1);
});

test("an outside adapter's own proxy key reaches it as it is written", async () => {
  const adapter = { ...telegram, config: z.strictObject({ botToken: z.string(), proxy: z.string() }) };
  const { accounts } = await load({ botToken: "1:a", proxy: "env:socks" }, { adapter });
  expect(accounts[0].settings.proxy).toBe("env:socks");
});
