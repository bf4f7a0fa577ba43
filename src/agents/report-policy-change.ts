import { mask } from "../base/mask.ts";
import { locateServer } from "../client/locate.ts";
import { send } from "../client/transport.ts";

const LIMIT_MS = 1500;

/** Reports a change of this host's policy to the server's audit log. The change applies even if the report fails. */
export async function reportPolicyChange(change: string, env?: NodeJS.ProcessEnv): Promise<void> {
  try {
    // Masked before it is cut, since half a secret is not recognized as one.
    const body = { change: mask(change).replace(/\s+/g, " ").slice(0, 1000) };
    const signal = AbortSignal.timeout(LIMIT_MS);
    await (await send(locateServer("request", env), "POST", "/v1/audit/policy", { body, signal })).body?.cancel();
  } catch {
    // Policy is often set before any server runs.
  }
}
