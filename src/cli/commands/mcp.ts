import { type Command, InvalidArgumentError } from "commander";
import type { McpOptions } from "../../agents/proxies/mcp/gate.ts";
import { isServerName, serverNameIn } from "../../agents/proxies/mcp/server-name.ts";
import { takesCommand } from "../command-text.ts";
import { duration, examples } from "../options.ts";

function serverName(text: string): string {
  if (isServerName(text)) return text;
  throw new InvalidArgumentError("Use letters, digits and hyphens, with single underscores or dots between them.");
}

export function register(program: Command): void {
  takesCommand(program.command("mcp"))
    .description("Run an MCP server, and hold its tool calls for the policy or a person. Exits as the server does.")
    .usage("[options] -- SERVER...")
    .argument("<server...>", "the program and its arguments")
    .option("--name <name>", "the NAME in mcp__NAME__TOOL (default: taken from the command)", serverName)
    .option("--agent <id>", "whose policy applies", "mcp")
    .option("--timeout <duration>", "how long to wait for an answer (default: 30m)", duration)
    .option("--trust-read-only", "pass the tools that the server marks as read-only")
    .option("--local-files", "it is the filesystem server, on this machine: judge its paths, and show diffs")
    .addHelpText("after", examples("countersign mcp --name files -- npx -y @modelcontextprotocol/server-filesystem ."))
    .action(async (words: string[], _options: unknown, command: Command) => {
      const { name = serverNameIn(words), ...options } = command.optsWithGlobals<McpOptions>();
      const [{ relay }, { mcpGate }] = await Promise.all([
        import("../../agents/proxies/relay.ts"),
        import("../../agents/proxies/mcp/gate.ts"),
      ]);
      await relay(words, "parent", (sides) => mcpGate(sides, { ...options, name }));
    });
}
