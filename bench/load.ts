import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Pool } from "undici";
import { createClient } from "../src/client/client.ts";
import { startFakeTelegram } from "../test/fakes/telegram.ts";
import { judge, median, report, residentMiB, spread } from "./figures.ts";
import { launch, type Served, serve, TOKEN } from "./server.ts";

const CLIENTS = 64;
const ROUNDS = 5;
const ROUND_SIZE = 10_000;
const ANSWERS = 500;

const CALL = {
  method: "POST",
  path: "/v1/approvals",
  headers: { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" },
  body: JSON.stringify({ kind: "exec", command: "npm publish --access public", agentId: "main", cwd: "/srv/shop" }),
};

/** Raises this many requests from all the clients at once, and gives their ids. */
async function flood({ url }: Served, count: number): Promise<string[]> {
  const pool = new Pool(url, { connections: CLIENTS });
  const ids: string[] = [];
  let left = count;
  const client = async (): Promise<void> => {
    while (left-- > 0) {
      const { statusCode, body } = await pool.request(CALL);
      if (statusCode !== 201) throw new Error(`A request got ${statusCode}: ${await body.text()}`);
      ids.push(((await body.json()) as { id: string }).id);
    }
  };
  await Promise.all(Array.from({ length: CLIENTS }, client));
  await pool.close();
  return ids;
}

/** Every request is routed to one approver, so its card joins a backlog that Telegram's limits drain slowly. */
async function withBacklog(use: (server: Served) => Promise<void>): Promise<void> {
  const fake = await startFakeTelegram({ rateLimits: true });
  const telegram = { ...fake.addBot().config, execApprovals: { approvers: [fake.addPerson().id] } };
  await using server = await serve({ channels: { telegram } });
  await use(server).finally(fake.close);
}

export function benchThroughput(): Promise<void> {
  return withBacklog(async (server) => {
    await using bare = await launch([join(import.meta.dirname, "bare-server.ts")]);
    const rate = async (target: Served): Promise<number> => {
      const began = performance.now();
      return ((await flood(target, ROUND_SIZE)).length * 1000) / (performance.now() - began);
    };
    // They take turns, so that the disk's moods fall on both.
    const rounds = [];
    for (let count = 0; count < ROUNDS; count += 1) rounds.push({ ours: await rate(server), bare: await rate(bare) });
    const [ours, theirs] = [median(rounds.map((each) => each.ours)), median(rounds.map((each) => each.bare))];
    console.log(`Requests accepted a second, ${CLIENTS} clients`);
    report("Countersign", ours.toFixed(0));
    report("a bare Fastify route with one durable insert", theirs.toFixed(0));
    judge("at least a third", `${(ours / theirs).toFixed(2)} times`, ours >= theirs / 3);
  });
}

export function benchBacklog(): Promise<void> {
  return withBacklog(async (server) => {
    const client = createClient({ url: server.url, token: TOKEN });
    let pending: string[] = [];
    const measureAt = async (size: number): Promise<{ ms: number; mib: number }> => {
      pending = pending.concat(await flood(server, size - pending.length));
      await sleep(2000);
      const times = [];
      for (let count = ANSWERS - 1; count >= 0; count -= 1) {
        const [id = ""] = pending.splice((count * size) / ANSWERS, 1);
        const began = performance.now();
        await client.decide(id, "allow-once");
        times.push(performance.now() - began);
      }
      const mib = residentMiB(server.pid);
      report(`${size.toLocaleString("en")} pending`, `answer ${spread(times)}; ${mib.toFixed(1)} MiB`);
      return { ms: median(times), mib };
    };
    console.log("A backlog");
    const [small, large] = [await measureAt(10_000), await measureAt(100_000)];
    judge("answer time within 1.5 times", `${(large.ms / small.ms).toFixed(2)} times`, large.ms <= 1.5 * small.ms);
    judge("memory within 1.5 times", `${(large.mib / small.mib).toFixed(2)} times`, large.mib <= 1.5 * small.mib);
  });
}
