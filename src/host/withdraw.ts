import { createClient } from "../client/client.ts";
import { locateServer } from "../client/locate.ts";

// A program of its own: ask.ts leaves it ready to run if the process that waits is killed outright.
await createClient(locateServer("request")).withdraw(process.argv[2] ?? "", { signal: AbortSignal.timeout(10_000) });
