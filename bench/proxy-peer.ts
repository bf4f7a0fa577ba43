import { createInterface } from "node:readline";

// The program behind a proxy in the benchmark. As an MCP server, it answers each call at once. As an ACP agent, it
// asks for the permission that `_ask` carries, and replies with the answer.

const send = (message: object): boolean => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);

for await (const line of createInterface(process.stdin)) {
  const { id, method, params, result } = JSON.parse(line);
  if (method === "_ask") send({ id, method: "session/request_permission", params });
  else send({ id, result: method ? { content: [] } : result });
}
