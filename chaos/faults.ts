import { cpSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { limitFiles } from "../test/real/disk.ts";
import type { SeededRandom } from "./random.ts";
import type { Cluster } from "./scenario.ts";
import type { Server } from "./servers.ts";

/** Longer than it takes to lose a lock. */
const FREEZE_MS = 8000;

type Fault = [name: string, inject: () => unknown];
type Faults = Record<"outages" | "hiccups", Fault[]>;

async function restart(...servers: Server[]): Promise<void> {
  await Promise.all(servers.map((server) => server.kill()));
  await Promise.all(servers.map((server) => server.start()));
}

/** Faults in the servers and their store. Each one restores what it broke before it resolves. */
export function outages(random: SeededRandom, servers: Server[], postgres): Fault[] {
  const onOne = (name: string, inject: (server: Server) => Promise<void>): Fault => [
    name,
    () => inject(random.pick(servers)),
  ];
  const kill = onOne("kill -9", restart);
  const killTwice = onOne("kill -9, and again while starting", async (server) => {
    await server.kill();
    server.launch();
    await sleep(random.below(3000));
    await restart(server);
  });
  const fillDisk = onOne("disk full", async ({ child }) => {
    limitFiles(child, 0);
    await sleep(random.below(3000));
    limitFiles(child, "unlimited");
  });
  if (!postgres) return [kill, kill, kill, killTwice, fillDisk];

  const freeze = onOne("replica frozen", async ({ child }) => {
    child.kill("SIGSTOP");
    await sleep(FREEZE_MS);
    child.kill("SIGCONT");
  });
  const away = (end: () => Promise<void>) => async (): Promise<void> => {
    await end();
    await sleep(random.below(2000));
    await postgres.start();
  };
  return [
    kill,
    kill,
    killTwice,
    freeze,
    ["kill -9 of every replica", () => restart(...servers)],
    ["database restart", away(postgres.stop)],
    ["database crash", away(postgres.crash)],
  ];
}

/** Faults in calls to the platforms and the gateway. */
export function hiccups(random: SeededRandom, { platforms, gateway }: Cluster): Fault[] {
  const onCalls = platforms.flatMap(({ fake }): Fault[] => [
    ["429", () => fake.fail("rate-limit", 1)],
    ["5xx", () => fake.fail("server-error", 1 + random.below(3))],
    ["lost reply", () => fake.fail("lost-reply", 1)],
  ]);
  return [
    ...onCalls,
    ["lost reply", () => gateway.loseReply()],
    ["connections cut", () => random.pick(platforms).fake.dropConnections()],
  ];
}

/**
 * Yields the request numbers, and injects faults by count rather than by time, so a faster machine gets just as many.
 */
export async function* numbersWithFaults(
  random: SeededRandom,
  requests: number,
  faults: Faults,
  struck: Map<string, number>,
): AsyncGenerator<number> {
  const [outages, hiccups] = [random.deal(faults.outages), random.deal(faults.hiccups)];
  const requestsPerOutage = Math.ceil(Math.min(250, requests / (faults.outages.length + 1)));
  const inject = async ([name, act]: Fault, afterMs: number): Promise<void> => {
    await sleep(afterMs);
    struck.set(name, (struck.get(name) ?? 0) + 1);
    await act();
  };

  let outage: Promise<void> | undefined;
  for (let index = 1; index <= requests; index += 1) {
    if (index % requestsPerOutage === 0 && index < requests) {
      await outage;
      outage = inject(outages.next().value, random.below(500));
    }
    if (index % 20 === 0) await inject(hiccups.next().value, 0);
    yield index;
  }
  await outage;
}

/** Faults that nothing could survive: the store forgets what it acknowledged, and platforms refuse to close cards. */
export function sabotages(server: Server, { platforms }: Cluster): Faults {
  const [store, copy] = [server.stateDir, `${server.stateDir}.earlier`];
  const filter = (path: string): boolean => !/\.(log|sock)$/.test(path);
  const rollBack = async (): Promise<void> => {
    await server.kill();
    cpSync(store, copy, { recursive: true, filter });
    await server.start();
    await server.answers("/readyz");
    await sleep(5000);
    await server.kill();
    cpSync(copy, store, { recursive: true });
    await server.start();
  };
  return {
    outages: [["store rolled back", rollBack]],
    hiccups: platforms.map(({ fake }) => ["calls refused", () => fake.fail("refusal", 5)]),
  };
}
