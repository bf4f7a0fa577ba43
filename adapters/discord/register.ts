import { setTimeout as sleep } from "node:timers/promises";
import { type APIApplicationCommand, ApplicationCommandType, Routes } from "discord.js";
import type { Host } from "../../src/channel/index.ts";
import type { Api } from "./api.ts";
import { type SlashCommand, slashCommands } from "./commands.ts";
import { restError } from "./errors.ts";

const RETRY_MS = 60_000;

/**
 * Registers the commands that are missing or differ. It goes one by one, because the bulk call would delete the
 * application's other commands. It never rejects: buttons work without any command.
 */
export async function registerCommands(
  api: Api,
  applicationId: string,
  host: Host,
  signal: AbortSignal,
): Promise<void> {
  const route = Routes.applicationCommands(applicationId);

  /** Repeats the call until it works, fails for good or is aborted. */
  async function persist<Result>(task: string, call: () => Promise<Result>): Promise<Result | undefined> {
    while (!signal.aborted) {
      try {
        return await call();
      } catch (error) {
        const { fault, message } = restError(error);
        if (fault.kind !== "rate-limited" && !signal.aborted) host.log.warn(`Could not ${task}: ${message}`);
        if (fault.kind === "permanent") break;
        await sleep(fault.kind === "transient" ? RETRY_MS : fault.retryAfterMs, undefined, { signal }).catch(() => {});
      }
    }
    return undefined;
  }

  const existing = await persist("list the commands", () =>
    api.call<APIApplicationCommand[]>("get", route, { signal }),
  );
  const forms = new Set(existing?.filter(({ type }) => type === ApplicationCommandType.ChatInput).map(form));
  for (const body of slashCommands(host.commands)) {
    if (!forms.has(form(body)))
      await persist(`register /${body.name}`, () => api.call("post", route, { body, signal }));
  }
}

/** The keys that shape a command's form. Discord returns others too, and leaves out those that are false or empty. */
const FORM_KEYS = ["name", "description", "options", "required", "autocomplete", "max_length", "choices", "value"];

function form({ name, description, options = [] }: Pick<SlashCommand, "name" | "description" | "options">): string {
  return JSON.stringify({ name, description, options }, FORM_KEYS);
}
