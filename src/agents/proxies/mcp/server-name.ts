import { basename } from "node:path";

/** These start the server that their next word names. */
const LAUNCHER = /^(npx|pnpx|bunx|uvx|node|python[\d.]*)$/;
/** Many servers would share such a name, and so each other's entries and grants. */
const SAYS_NOTHING =
  /^(index|main|server|cli|app|run|start|mcp|mcp-server|mcp-remote|docker|podman|ssh|env|(ba|z)?sh|uv|pipx|npm|pnpm|yarn|bun|deno|go|cargo|java|dotnet|ruby|php|tsx)$/;

/** With two underscores together, or one at the end, it would be unclear where the tool's name starts. */
export const isServerName = (name: string): boolean => /^[a-z\d-]+(?:[_.][a-z\d-]+)*$/i.test(name);

/** The name that a command gives its server. What the server calls itself is not used, since lists match on the name. */
export function serverNameIn([program = "", ...args]: string[]): string {
  const word = LAUNCHER.test(basename(program)) ? args.find((arg) => !/^(-y|--yes|-m)$/.test(arg)) : program;
  const name = basename(word ?? "").replace(/(@|==).*$|\.([cm]?[jt]s|py|sh)$/, "");
  if (isServerName(name) && !name.startsWith("-") && !SAYS_NOTHING.test(name)) return name;
  throw new Error("The command does not say which server this is. Give it a name, such as --name github");
}
