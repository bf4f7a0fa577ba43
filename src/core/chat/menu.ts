import type { CommandInfo } from "../../channel/index.ts";

/**
 * The chat commands, as each platform's menu lists them. Teams' menu takes only the first twelve.
 * After a change, `vitest run test/adapters/manifests.test.ts -u` updates the manifests in docs/channels/.
 */
export const COMMANDS: readonly CommandInfo[] = [
  {
    name: "approve",
    usage: "ID allow-once|allow-always|session|project|deny [reason]",
    description: "Answer a request",
  },
  { name: "deny", usage: "ID [reason]", description: "Deny a request" },
  { name: "answer", usage: "ID numbers, labels or your own words", description: "Answer an agent's question" },
  { name: "show", usage: "ID", description: "Bring a request's card next" },
  { name: "denyall", usage: "ID [reason]", description: "Deny all that a request's agent has waiting" },
  { name: "pending", description: "List the requests that you may answer" },
  { name: "grants", description: "List the grants in force" },
  { name: "revoke", usage: "ID|all", description: "End a grant, or all of them" },
  { name: "away", description: "Get your cards with no delay, until you are back" },
  { name: "back", description: "Let your cards wait for their delay again" },
  { name: "whoami", description: "Show your id, for the config" },
  { name: "help", description: "List the commands" },
  {
    name: "exec",
    usage: "ID security=full ask=off|security=deny|off [30m]",
    description: "Trust or deny a request's whole session",
  },
  { name: "elevated", usage: "ID full|off [30m]", description: "Trust a request's whole session" },
];
