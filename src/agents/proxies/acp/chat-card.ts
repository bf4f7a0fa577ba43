import { createClient } from "../../../client/client.ts";
import { ApiError } from "../../../client/errors.ts";
import { locateServer } from "../../../client/locate.ts";
import type { Run } from "../../../model/request.ts";
import { deniedBecause } from "../../ask-person.ts";

const LIMIT_MS = 3000;

/**
 * Closes a card as answered in the editor. The server knows which answer came first, so this gives the reason if a
 * denial in chat did. If the server cannot be reached, the editor's answer stands.
 */
export async function closeAsAnswered(id: string, allowed: boolean | undefined): Promise<string | undefined> {
  try {
    const client = createClient(locateServer("request"));
    await client.reportDeskAnswer(id, { place: "editor", allowed }, { signal: AbortSignal.timeout(LIMIT_MS) });
    return undefined;
  } catch (error) {
    const record = error instanceof ApiError ? error.problem.approval : undefined;
    if (record?.status === "allowed" && allowed === false)
      void reportEditorRun(id, { state: "refused", reason: "It was rejected in the editor" });
    return record?.status === "denied" ? deniedBecause(record) : undefined;
  }
}

/** Shows on the card what became of a call that the editor answered. It never fails. */
export async function reportEditorRun(id: string, run: Run): Promise<void> {
  try {
    const client = createClient(locateServer("request"));
    await client.reportRun(id, { ...run, allowedIn: "editor" }, { signal: AbortSignal.timeout(LIMIT_MS) });
  } catch {
    // The call has run either way.
  }
}
