import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "../src/client/client.ts";
import { judge, percentile, report, spread } from "./figures.ts";
import { flood } from "./load.ts";
import { NOWHERE, READ_TOKEN, type Served, serve, TOKEN } from "./server.ts";

const HISTORY = 100_000;
const IDLE_SAMPLES = 1000;
const SAMPLE_EVERY_MS = 5;

const STREAMS = 40;
const LARGE_REQUESTS = 500;
const LARGE_COMMAND = "x".repeat(60_000);
const FILL_SOCKETS_MS = 5000;

/** The token may only read, since a request would stay pending for a listener that could answer it. */
async function openStream({ url }: Served, headers: Record<string, string> = {}): Promise<IncomingMessage> {
  const call = get(`${url}/v1/events`, { headers: { authorization: `Bearer ${READ_TOKEN}`, ...headers } });
  return (await once(call, "response"))[0];
}

/** Reads the whole history without parsing it, so that this process stays free to time other calls. */
async function replay(server: Served): Promise<void> {
  const fresh = await openStream(server);
  const head = Number(fresh.headers["last-event-id"]);
  fresh.destroy();
  for await (const chunk of await openStream(server, { "last-event-id": "0" })) {
    if ([...String(chunk).matchAll(/^id: (\d+)$/gm)].some(([, id]) => Number(id) >= head)) return;
  }
  throw new Error("The stream ended before the history did");
}

type Times = Record<"/healthz" | "one write", number[]>;

async function timeCalls(server: Served, isDone: (samples: number) => boolean): Promise<Times> {
  const client = createClient({ url: server.url, token: TOKEN });
  const times: Times = { "/healthz": [], "one write": [] };
  const time = async (name: keyof Times, call: () => Promise<unknown>): Promise<void> => {
    await sleep(SAMPLE_EVERY_MS);
    const began = performance.now();
    await call();
    times[name].push(performance.now() - began);
  };
  for (let samples = 0; !isDone(samples); samples += 1) {
    await time("/healthz", async () => (await fetch(`${server.url}/healthz`)).text());
    await time("one write", () => client.raise({ kind: "exec", command: "ls" }));
  }
  return times;
}

async function callsDuringReplay(): Promise<void> {
  await using server = await serve(NOWHERE);
  await flood(server, HISTORY);
  const idle = await timeCalls(server, (samples) => samples === IDLE_SAMPLES);

  const began = performance.now();
  let hasEnded = false;
  const replaying = replay(server).finally(() => {
    hasEnded = true;
  });
  const [busy] = await Promise.all([timeCalls(server, () => hasEnded), replaying]);

  console.log(`A replay of ${HISTORY.toLocaleString("en")} ended requests`);
  report("it took", `${((performance.now() - began) / 1000).toFixed(1)} s`);
  for (const name of ["/healthz", "one write"] as const) {
    report(`${name}, idle`, spread(idle[name]));
    report(`${name}, during the replay`, spread(busy[name]));
    const ratios = [0.5, 0.99].map((share) => percentile(busy[name], share) / percentile(idle[name], share));
    const figure = `${ratios.map((ratio) => ratio.toFixed(1)).join(" and ")} times`;
    judge("p50 and p99 within 10 times", figure, Math.max(...ratios) <= 10);
  }
}

async function heldMiB({ pid, stdout }: Served): Promise<number> {
  process.kill(Number(pid), "SIGUSR2");
  return Number(await once(stdout, "data")) / 2 ** 20;
}

async function memoryOfStalledStreams(): Promise<void> {
  await using server = await serve(NOWHERE, ["--expose-gc", "--import", join(import.meta.dirname, "memory-probe.ts")]);
  const client = createClient({ url: server.url, token: TOKEN });
  for (let count = 0; count < LARGE_REQUESTS; count += 1) await client.raise({ kind: "exec", command: LARGE_COMMAND });

  const before = await heldMiB(server);
  const streams = await Promise.all(
    Array.from({ length: STREAMS }, () => openStream(server, { "last-event-id": "0" })),
  );
  await sleep(FILL_SOCKETS_MS);
  const each = ((await heldMiB(server)) - before) / STREAMS;
  for (const stream of streams) stream.destroy();

  console.log(`${STREAMS} resumed streams that do not read, over 60 KB requests`);
  judge("at most 1 MiB each", `${each.toFixed(2)} MiB`, each <= 1);
}

export async function benchReplay(): Promise<void> {
  await callsDuringReplay();
  await memoryOfStalledStreams();
}
