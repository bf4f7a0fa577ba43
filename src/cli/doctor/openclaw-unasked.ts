import { keysAt } from "../../config/keys.ts";
import type { HostApprovals, HostLimits } from "../../model/gateway-survey.ts";
import { DEFAULT_AGENT, EVERY_AGENT, MODES, type Mode } from "../../policy/knobs.ts";
import { type Finding, ok, problem } from "./finding.ts";
import { agentsOf, type OpenClawConfig } from "./openclaw-config.ts";

// What OpenClaw runs with no request, so that no rule here ever sees it.

const CAUTIOUS = "run openclaw exec-policy preset cautious";
const OVERRIDE = "any sender can add /exec security=full ask=off to a message, and its commands run unasked";

/** Where nothing is set, OpenClaw runs everything. */
const runsAnything = ({ security = "full", ask }: HostLimits): boolean => security === "full" && ask !== "always";

function requestedIn(scope: unknown): HostLimits {
  const { mode, security, ask } = keysAt(scope, "tools", "exec");
  const stated = Object.entries({ security, ask }).filter(([, value]) => typeof value === "string");
  return { ...Object.fromEntries(stated), ...MODES[mode as Mode] };
}

/** What the config asks for each agent. An agent's own settings come before those for all. */
function requests(openclaw: OpenClawConfig): { id: string; key: string; limits: HostLimits }[] {
  const shared = requestedIn(openclaw.content);
  const agents = agentsOf(openclaw).map(({ id, key, keys }) => ({
    id,
    key: `${key}.tools.exec`,
    limits: { ...shared, ...requestedIn(keys) },
  }));
  return agents.length > 0 ? agents : [{ id: DEFAULT_AGENT, key: "tools.exec", limits: shared }];
}

/** For a config whose gateway could not be read, so that its host's approvals are unknown. */
export function checkRequested(openclaw: OpenClawConfig): Finding[] {
  return requests(openclaw)
    .filter(({ limits }) => runsAnything(limits))
    .map(({ key }) =>
      problem(
        "warning",
        `OpenClaw's ${key}`,
        "commands run unasked, unless the host's approvals are stricter",
        CAUTIOUS,
      ),
    );
}

export const UNKNOWN_HOST: Finding = problem(
  "warning",
  "OpenClaw's host approvals",
  `they could not be read; if they are empty, ${OVERRIDE}`,
  `on the gateway's host, ${CAUTIOUS}`,
);

/** The preset also pins `tools.exec.host`, which would cut agents off from their nodes and their sandbox. */
function restoreHost({ content }: OpenClawConfig): string {
  const { host } = keysAt(content, "tools", "exec");
  if (host === "gateway") return "";
  const was = host === "node" || host === "sandbox" ? host : "auto";
  return `; it also pins exec to the gateway, so to keep nodes or a sandbox, then run openclaw config set tools.exec.host ${was}`;
}

function limitsOn({ defaults, agents }: HostApprovals, id: string): HostLimits {
  return { ...defaults, ...agents[EVERY_AGENT], ...agents[id] };
}

/** A command on a node must pass its gateway's approvals too, so give those as `gateway` if they are known. */
export function checkHost(
  subject: string,
  kind: "gateway" | "node",
  openclaw: OpenClawConfig,
  approvals: HostApprovals,
  gateway?: HostApprovals,
): Finding[] {
  const [where, after] = kind === "node" ? ["the node", ""] : ["the gateway's host", restoreHost(openclaw)];
  const open = requests(openclaw).flatMap(({ id, limits }) => {
    if ([approvals, gateway].some((each) => each && !runsAnything(limitsOn(each, id)))) return [];
    const own = limitsOn({ ...approvals, defaults: {} }, id);
    const cause = runsAnything(limits) ? "every command runs unasked" : `its approvals set no limit, so ${OVERRIDE}`;
    // The preset writes only the defaults, which an agent's own entry overrides.
    const mend =
      own.security === "full"
        ? `on ${where}, remove security: "full" from agents in openclaw approvals get, save that with openclaw approvals set, and ${CAUTIOUS}`
        : `on ${where}, ${CAUTIOUS}`;
    return { id, cause, mend: mend + after };
  });
  if (open.length === 0) return [ok(subject, "host approvals limit every agent there, and /exec cannot lift that")];
  return [...Map.groupBy(open, ({ cause, mend }) => cause + mend).values()].flatMap((alike) => {
    const ids = alike.map(({ id }) => id).join(", ");
    return alike.slice(0, 1).map(({ cause, mend }) => problem("warning", subject, `for agent ${ids}, ${cause}`, mend));
  });
}

export function checkSessions(subject: string, keys: readonly string[]): Finding[] {
  return keys.map((key) => {
    // Whoever starts a session chooses its key, and this command is for pasting into a shell.
    const params = JSON.stringify({ key, permissionMode: "guarded" }).replaceAll("'", "\\u0027");
    return problem(
      "warning",
      `${subject} session ${key}`,
      'it never asks, whatever the host\'s approvals say, since its permissionMode is "full"',
      `on the gateway's host, run openclaw gateway call sessions.patch --params '${params}'`,
    );
  });
}
