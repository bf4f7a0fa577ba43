import { randomInt } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Pool } from "undici";
import { createClient } from "../src/client/client.ts";
import { startFakeTelegram } from "../test/fakes/telegram.ts";
import { judge, median, percentile, report, residentMiB, spread } from "./figures.ts";
import { launch, type Served, serveReplicas, TOKEN } from "./server.ts";

const CLIENTS = 64;
const ROUNDS = 5;
const ROUND_SIZE = 10_000;

const SMALL = 10_000;
const LARGE = 100_000;
const WARM_UP_ROUNDS = 20;
const BACKLOG_ROUNDS = 60;
const ANSWERS_A_ROUND = 50;
/** For a server to finish the work that follows its round, before the other is timed. */
const REST_MS = 100;

const CALL = {
  method: "POST",
  path: "/v1/approvals",
  headers: { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" },
  body: JSON.stringify({ kind: "exec", command: "npm publish --access public", agentId: "main", cwd: "/srv/shop" }),
};

/** Raises this many requests from all the clients at once, and gives their ids. */
export async function flood({ url }: Served, count: number, clients = CLIENTS): Promise<string[]> {
  const pool = new Pool(url, { connections: clients });
  const ids: string[] = [];
  let left = count;
  const client = async (): Promise<void> => {
    while (left-- > 0) {
      const { statusCode, body } = await pool.request(CALL);
      if (statusCode !== 201) throw new Error(`A request got ${statusCode}: ${await body.text()}`);
      ids.push(((await body.json()) as { id: string }).id);
    }
  };
  await Promise.all(Array.from({ length: clients }, client));
  await pool.close();
  return ids;
}

/** Requests accepted a second in one round, with the clients spread evenly over the servers. */
export async function raiseRate(...servers: Served[]): Promise<number> {
  const began = performance.now();
  const ids = await Promise.all(
    servers.map((each) => flood(each, ROUND_SIZE / servers.length, CLIENTS / servers.length)),
  );
  return (ids.flat().length * 1000) / (performance.now() - began);
}

/** Every request is routed to one approver, so its card joins a queue behind one list, which is kept up to date. */
export async function withBacklog(
  use: (...servers: Served[]) => Promise<void>,
  store = {},
  replicas = 1,
): Promise<void> {
  const fake = await startFakeTelegram({ rateLimits: true });
  const telegram = { ...fake.addBot().config, execApprovals: { approvers: [fake.addPerson().id] } };
  await using running = await serveReplicas({ store, channels: { telegram } }, replicas);
  await use(...running.servers).finally(fake.close);
}

export function benchThroughput(): Promise<void> {
  return withBacklog(async (server) => {
    await using bare = await launch([join(import.meta.dirname, "bare-server.ts")]);
    // They take turns, so that the disk's moods fall on both.
    const rounds = [];
    for (let count = 0; count < ROUNDS; count += 1)
      rounds.push({ ours: await raiseRate(server), bare: await raiseRate(bare) });
    const [ours, theirs] = [median(rounds.map((each) => each.ours)), median(rounds.map((each) => each.bare))];
    console.log(`Requests accepted a second, ${CLIENTS} clients`);
    report("Countersign", ours.toFixed(0));
    report("a bare Fastify route with one durable insert", theirs.toFixed(0));
    judge("at least a third", `${(ours / theirs).toFixed(2)} times`, ours >= theirs / 3);
  });
}

interface Round {
  times: number[];
  mib: number;
}

/** Fills a server to `size` pending. Gives a function that times one round of answers, and then fills it up again. */
async function backlogOf(server: Served, size: number): Promise<() => Promise<Round>> {
  const client = createClient({ url: server.url, token: TOKEN });
  const pending = await flood(server, size);
  return async () => {
    const times = [];
    for (let count = 0; count < ANSWERS_A_ROUND; count += 1) {
      const [id = ""] = pending.splice(randomInt(pending.length), 1);
      const began = performance.now();
      await client.decide(id, "allow-once");
      times.push(performance.now() - began);
    }
    const mib = residentMiB(server.pid);
    pending.push(...(await flood(server, ANSWERS_A_ROUND)));
    await sleep(REST_MS);
    return { times, mib };
  };
}

/**
 * A disk's flush time drifts from minute to minute by more than the effect that is sought. So two servers take short
 * turns, each round is compared with the one beside it, and the median of those ratios is judged.
 */
async function compareBacklogs(smallServer: Served, largeServer: Served): Promise<void> {
  const large = await backlogOf(largeServer, LARGE);
  const small = await backlogOf(smallServer, SMALL);
  const pairs: { small: Round; large: Round }[] = [];
  for (let count = 0; count < WARM_UP_ROUNDS + BACKLOG_ROUNDS; count += 1) {
    // Each goes first in half of the rounds.
    const pair =
      count % 2 ? { small: await small(), large: await large() } : { large: await large(), small: await small() };
    if (count >= WARM_UP_ROUNDS) pairs.push(pair);
  }

  const summarize = (size: number, rounds: Round[]): void => {
    const [times, mib] = [rounds.flatMap((round) => round.times), median(rounds.map((round) => round.mib))];
    report(`${size.toLocaleString("en")} pending`, `answer ${spread(times)}; ${mib.toFixed(1)} MiB`);
  };
  const compare = (what: string, figureOf: (round: Round) => number): void => {
    const ratios = pairs.map((pair) => figureOf(pair.large) / figureOf(pair.small));
    const [low, middle, high] = [0.25, 0.5, 0.75].map((share) => percentile(ratios, share).toFixed(2));
    judge(`${what} within 1.5 times`, `${middle} times (quartiles ${low} and ${high})`, median(ratios) <= 1.5);
  };
  console.log("A backlog");
  summarize(
    SMALL,
    pairs.map((pair) => pair.small),
  );
  summarize(
    LARGE,
    pairs.map((pair) => pair.large),
  );
  compare("answer time", ({ times }) => median(times));
  compare("memory", ({ mib }) => mib);
}

export function benchBacklog(): Promise<void> {
  return withBacklog((small) => withBacklog((large) => compareBacklogs(small, large)));
}
