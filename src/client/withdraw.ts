import { setTimeout as sleep } from "node:timers/promises";
import { isTransient } from "./errors.ts";
import { locateServer } from "./locate.ts";
import { withdraw } from "./raise-and-wait.ts";

// A separate program. It withdraws a request if the process in raise-and-wait.ts was killed, or failed to withdraw it.

const KEEP_TRYING_MS = 120_000;
const RETRY_MS = 1000;

const [key = "", id] = process.argv.slice(2);
while (performance.now() < KEEP_TRYING_MS) {
  try {
    await withdraw(locateServer("request"), key, id || undefined);
    break;
  } catch (error) {
    if (!isTransient(error)) break;
    await sleep(RETRY_MS);
  }
}
