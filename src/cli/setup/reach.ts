import type { Dialect } from "../../agents/dialects/dialect.ts";
import type { Survey } from "../../agents/hooks/install.ts";
import { DEFAULT_WAIT_MS, type HookOptions } from "../../agents/hooks/options.ts";
import { formatDuration } from "../../base/duration.ts";
import type { Policy } from "../../policy/effective.ts";
import type { ListName } from "../../policy/knobs.ts";

function entries(policy: Policy, list: ListName): string[] {
  const { length } = policy[list];
  return length > 0 ? [`what the ${list} matches (${length} ${length === 1 ? "entry" : "entries"})`] : [];
}

function sorted(policy: Policy): Record<"Passes" | "Asks" | "Denied", string[]> {
  const { security, ask, preset } = policy.settings;
  const [listed, denied] = [entries(policy, "asklist"), entries(policy, "denylist")];
  if (security.value === "deny") return { Passes: [], Asks: [], Denied: ["every command"] };
  if (ask.value === "always") return { Passes: [], Asks: ["every command"], Denied: denied };
  if (security.value === "full") return { Passes: ["every other command"], Asks: listed, Denied: denied };

  const isCoding = preset.value === "coding";
  const builtIn = isCoding ? ["reads, and edits in the project"] : [];
  const filters = !isCoding && policy.safeBins.length > 0 ? [`${policy.safeBins.join(", ")} in a pipe`] : [];
  const Passes = [...builtIn, ...filters, ...entries(policy, "allowlist")];
  if (ask.value === "off") return { Passes, Asks: listed, Denied: [...denied, "every other command"] };
  const others = isCoding
    ? "running code, the network, publishing, destroying, secrets, and whatever is unknown"
    : "all else, even ls or an edit";
  return { Passes, Asks: [...listed, others], Denied: denied };
}

/** What will and will not ask, once the hook is installed. */
export function describeReach({ dialect: { title }, agent }: Survey, policy: Policy, options: HookOptions): string[] {
  const rows = Object.entries(sorted(policy)).map(
    ([label, what]) => `  ${`${label}:`.padEnd(8)}${what.join("; ") || "nothing"}`,
  );
  const unprompted =
    `Where ${title} would not prompt, denials still hold. So does asking, but only about the asklist, ` +
    "publishing, destroying and secrets. All else is left to its own mode.";
  const wait = formatDuration(options.timeout ?? DEFAULT_WAIT_MS);
  const fallback = options.fallback === "terminal" ? `${title} shows its own dialog` : "the call is denied";
  return [
    `When ${title} asks for permission, the policy of agent ${policy.agentId} answers:`,
    ...rows,
    ...(agent.runsUnprompted ? [unprompted] : []),
    `With no answer in ${wait}, or no server, ${fallback}.`,
  ];
}

export function warningOf({ name, title }: Dialect, { settings: { security, ask } }: Policy): string | undefined {
  if (security.value !== "full" || ask.value === "always") return undefined;
  return (
    `security is full (${security.from}), so the hook allows commands that ${title} would have asked you about. ` +
    `To be asked, run: countersign hook install ${name} --preset coding`
  );
}
