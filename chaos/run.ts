import "../test/loopback-only.ts";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { examples, printJson } from "../src/cli/options.ts";
import { storeLocation } from "../src/store/open.ts";
import { startFakeGateway } from "../test/fakes/gateway.ts";
import { startPostgres } from "../test/real/postgres.ts";
import { Api } from "./api.ts";
import { Burst, burstsIn } from "./burst.ts";
import { count } from "./count.ts";
import { hiccups, numbersWithFaults, outages, sabotages } from "./faults.ts";
import { Platform } from "./platforms.ts";
import { SeededRandom } from "./random.ts";
import { type Cluster, Scenario } from "./scenario.ts";
import { Server } from "./servers.ts";

function positive(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above 0.");
  return Number(text);
}

const options = new Command("npm run chaos --")
  .description("Run requests through real servers under faults, and count what is lost. It exits 1 if anything is.")
  .addOption(
    new Option("--store <store>", "one server, or two replicas").choices(["sqlite", "postgres"]).default("sqlite"),
  )
  .option("--requests <n>", "how many to raise, besides those in bursts", positive, 10_000)
  .option("--clients <n>", "how many are open at once", positive, 64)
  .option("--seed <n>", "chooses the requests and the faults", positive, 1)
  .option("--speed-up <n>", "how many times as fast as on the real platforms the rate limits run", positive, 20)
  .option("--patience <seconds>", "how long anything may take before it counts as lost", positive, 120)
  .option("--sabotage", "roll the store back, refuse edits and let strangers approve, to see every count fail")
  .option("--json", "print the report as JSON")
  .addHelpText("after", examples("npm run chaos -- --store postgres --requests 500 --seed 7"))
  .hook("preAction", (command) => {
    const { sabotage, store } = command.opts();
    if (sabotage && store !== "sqlite") command.error("error: --sabotage needs --store sqlite");
  })
  .action(() => {})
  .parse()
  .opts();
const { store, requests, clients, seed, sabotage, speedUp } = options;

const folder = mkdtempSync(join(tmpdir(), "countersign-chaos-"));
const startedAt = Date.now();
const giveUp = (why: string): never => {
  console.error(`${why}\nThe servers' logs are in ${folder}`);
  process.exit(2);
};
// The servers and the database are stopped when this process exits.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => giveUp("Interrupted."));
process.on("uncaughtException", (error) => giveUp(error.stack));
setTimeout(
  giveUp,
  options.patience * 5000 + 300_000 + requests * (200 + 1000 / speedUp),
  "The run did not end in time.",
);

const burstsAt = burstsIn(requests);
const postgres = store === "postgres" ? await startPostgres() : undefined;
const [platforms, gateway] = [await Platform.startAll(clients + burstsAt.length), await startFakeGateway()];
const config = {
  server: { tokens: Api.tokens },
  store: { url: await postgres?.createDatabase() },
  sources: { openclaw: { main: gateway.config } },
  approvals: { exec: { enabled: true }, plugin: { enabled: true } },
  channels: Object.fromEntries(
    platforms.map((each) => [each.name, each.channel(sabotage ? [each.stranger] : [], speedUp)]),
  ),
};
const names = postgres ? ["first", "second"] : ["only"];
const servers = await Promise.all(names.map((name) => Server.create(join(folder, name), config)));
const allReady = (): Promise<unknown> => Promise.all(servers.map((server) => server.answers("/readyz")));
for (const server of servers) server.launch();
await allReady();

const api = new Api(servers);
const cluster: Cluster = { api, gateway, platforms, lostAfterMs: options.patience * 1000 };
for (const platform of platforms) platform.sendWebhooksTo(() => api.nextUrl());
void api.follow();

const faults = sabotage
  ? sabotages(servers[0], cluster)
  : {
      outages: outages(new SeededRandom(seed, "outages"), servers, postgres),
      hiccups: hiccups(new SeededRandom(seed, "hiccups"), cluster),
    };
const struck = new Map<string, number>();
const numbers = numbersWithFaults(new SeededRandom(seed, "order"), requests, faults, struck);
const scenarios: Scenario[] = [];
const bursts: Burst[] = [];
const bursting: Promise<void>[] = [];
const byWeight = platforms.flatMap((platform) => Array(platform.weight).fill(platform));

function startBurst(number: number): void {
  const platform = platforms[number % platforms.length];
  const approver = platform.approvers[clients + number];
  const seat = { platform, approver, chat: platform.directChat(approver) };
  const burst = new Burst(cluster, new SeededRandom(seed, `burst ${number}`), number, seat);
  bursts.push(burst);
  scenarios.push(...burst.members);
  bursting.push(burst.run());
}

await Promise.all(
  Array.from({ length: clients }, async (_, client) => {
    for await (const index of numbers) {
      if (index % 1000 === 0) console.error(`${index} of ${requests}`);
      if (burstsAt.includes(index)) startBurst(burstsAt.indexOf(index));
      const random = new SeededRandom(seed, `request ${index}`);
      const platform = random.pick(byWeight);
      const seat = {
        platform,
        chat: platform.nextChat(platform.approvers[client]),
        approver: platform.approvers[client],
      };
      const scenario = new Scenario(cluster, random, `make job${index}x`, seat);
      scenarios.push(scenario);
      await scenario.run();
    }
  }),
);
await Promise.all(bursting);

for (const { fake } of platforms) fake.fail("server-error", 0);
await allReady();
const { failures, ...rest } = await count(
  scenarios,
  bursts,
  cluster,
  storeLocation(config.store.url, servers[0].stateDir),
);
if (servers.some(({ crashes }) => crashes > 0)) rest.otherProblems.push("a server ended by itself");
await Promise.all(servers.map((server) => server.kill()));
await postgres?.close();

const counts = Object.fromEntries(Object.entries(failures).map(([name, { length }]) => [name, length]));
const seconds = Math.round((Date.now() - startedAt) / 1000);
if (options.json)
  printJson({
    store,
    seed,
    speedUp,
    requests: scenarios.length,
    seconds,
    faults: Object.fromEntries(struck),
    counts,
    ...rest,
  });
else {
  console.log(
    `${scenarios.length} requests and ${rest.acknowledgedAnswers} acknowledged answers on ${store}, seed ${seed}, ${seconds} s`,
  );
  console.log(
    `Faults: ${[...struck]
      .map(([name, times]) => `${name} (${times})`)
      .sort()
      .join("; ")}`,
  );
  console.table(rest.platforms);
  for (const [name, failed] of Object.entries(failures)) {
    const some = failed.slice(0, 5).map((scenario) => `\n    ${scenario}`);
    console.log(`${name}: ${failed.length}${some.join("")}`);
  }
  for (const problem of rest.otherProblems) console.log(problem);
}

const isClean = Object.values(counts).every((number) => number === 0) && rest.otherProblems.length === 0;
if (isClean || sabotage) rmSync(folder, { recursive: true });
else console.error(`The servers' logs are in ${folder}`);
process.exit(isClean ? 0 : 1);
