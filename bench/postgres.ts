import { startPostgres } from "../test/real/postgres.ts";
import { measure } from "./chat.ts";
import { countersign } from "./contenders.ts";
import { median, report } from "./figures.ts";
import { raiseRate, withBacklog } from "./load.ts";

const ROUNDS = 3;

/** The chat and throughput figures again, on a PostgreSQL cluster on this machine. They have no targets. */
export async function benchPostgres(): Promise<void> {
  const postgres = await startPostgres();
  const newStore = async (): Promise<object> => ({ url: await postgres.createDatabase() });
  try {
    for (const replicas of [1, 2]) {
      await measure(
        `PostgreSQL, ${replicas === 1 ? "one replica" : "two replicas"}`,
        countersign(await newStore(), replicas),
      );
      const reportRate = async (...servers): Promise<void> => {
        const rates = [];
        while (rates.length < ROUNDS) rates.push(await raiseRate(...servers));
        report("requests accepted a second", median(rates).toFixed(0));
      };
      await withBacklog(reportRate, await newStore(), replicas);
    }
  } finally {
    await postgres.close();
  }
}
