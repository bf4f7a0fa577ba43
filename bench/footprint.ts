import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import type { FakePlatform } from "../src/testing/platform.ts";
import { startFakeDiscord } from "../test/fakes/discord.ts";
import { startFakeMatrix } from "../test/fakes/matrix.ts";
import { startFakeTeams } from "../test/fakes/msteams.ts";
import { startFakeSlack } from "../test/fakes/slack.ts";
import { startFakeTelegram } from "../test/fakes/telegram.ts";
import { judge, median, report, residentMiB } from "./figures.ts";
import { serve } from "./server.ts";

const STARTS = 5;
const IDLE_MS = 20_000;

async function bareNode(): Promise<number> {
  const child = spawn(process.execPath, ["-e", "setInterval(() => {}, 1000)"], { env: {} });
  await sleep(2000);
  const mib = residentMiB(child.pid);
  child.kill();
  return mib;
}

/** Each start has new bots and a new store. */
function channelsOn(fakes: FakePlatform[]): object {
  const account = (fake: FakePlatform): object => ({
    ...fake.addBot().config,
    ...(fake.adapter.name === "matrix" && { encryption: true }),
  });
  return { channels: Object.fromEntries(fakes.map((fake) => [fake.adapter.name, account(fake)])) };
}

async function measure(name: string, fakes: FakePlatform[]): Promise<{ readyMs: number; mib: number }> {
  const starts = [];
  for (let count = 0; count < STARTS; count += 1) {
    const [config, began] = [channelsOn(fakes), performance.now()];
    await using _ = await serve(config);
    starts.push(performance.now() - began);
  }
  await using server = await serve(channelsOn(fakes));
  await sleep(IDLE_MS);
  const [readyMs, mib] = [median(starts), residentMiB(server.pid)];
  report(name, `ready in ${readyMs.toFixed(0)} ms, ${mib.toFixed(1)} MiB`);
  return { readyMs, mib };
}

export async function benchFootprint(): Promise<void> {
  const starts = [startFakeTelegram, startFakeMatrix, startFakeSlack, startFakeDiscord, startFakeTeams];
  const fakes: FakePlatform[] = await Promise.all(starts.map((start) => start()));
  console.log("Start-up and idle memory");
  const bare = await bareNode();
  report("a bare Node", `${bare.toFixed(1)} MiB`);

  const one = await measure("Telegram", fakes.slice(0, 1));
  judge("ready in a second", `${one.readyMs.toFixed(0)} ms`, one.readyMs <= 1000);
  judge("at most 2.5 times a bare Node", `${(one.mib / bare).toFixed(2)} times`, one.mib <= 2.5 * bare);
  const five = await measure("Telegram, encrypted Matrix, Slack, Discord and Teams", fakes);
  judge("at most 6 times a bare Node", `${(five.mib / bare).toFixed(2)} times`, five.mib <= 6 * bare);
  await Promise.all(fakes.map((fake) => fake.close()));
}
