import { expect, test } from "vitest";
import { startServe } from "../process.ts";
import { configOf, PLATFORMS, takeAllSeats } from "./seats.ts";

const SDKS = {
  telegram: /^(grammy|@grammyjs\/)/,
  matrix: /^matrix-/,
  "matrix encryption": /^(@matrix-org\/|fake-indexeddb)/,
  slack: /^@slack\//,
  discord: /^(@discordjs\/|discord)/,
  msteams: /^(@microsoft\/|jose$)/,
};

/** Runs a real server until each of these seats has a card, and gives the SDKs that it loaded. */
async function sdksLoaded(seats, moreChannels = {}) {
  const config = configOf(seats);
  const env = { NODE_OPTIONS: `--import=${new URL("list-packages.ts", import.meta.url)}` };
  const server = await startServe(
    { ...config, channels: { ...moreChannels, ...config.channels } },
    { env, fromSource: true },
  );
  const approval = await server.delivered(await server.raise());
  for (const seat of seats) await seat.openCard(approval);

  const { stderr } = await server.kill("SIGTERM");
  const packages = [...stderr.matchAll(/^loaded (.+)$/gm)].map(([, name]) => name);
  expect(packages).toContain("fastify");
  return Object.keys(SDKS).filter((sdk) => packages.some((name) => SDKS[sdk].test(name)));
}

test("a server with no channel loads no platform's SDK", async () => {
  expect(await sdksLoaded([])).toEqual([]);
});

test.each(PLATFORMS)("a server for %s loads that SDK alone, though the others are there and disabled", async (name) => {
  const seats = await takeAllSeats();
  const disabled = Object.fromEntries(seats.map((seat) => [seat.name, { ...seat.bot.config, enabled: false }]));
  const enabled = seats.filter((seat) => seat.name === name);
  expect(await sdksLoaded(enabled, disabled)).toEqual([name]);
});
