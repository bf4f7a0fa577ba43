import { type ApprovalRequest, agentOf, type ExecRequest } from "./request.ts";

export type Entry = [label: string, text: string | undefined];

/** A node chooses its own name, so the start of its id stands beside it. */
function describeHost({ host, node }: ExecRequest): string | undefined {
  return node?.name ? `node ${node.name} (${node.id.slice(0, 8)})` : (host ?? (node && `node ${node.id}`));
}

export const ALWAYS_LABEL = "Always would trust";

/** The request's texts and fields with their labels, neither masked nor escaped. */
export function entriesOf(request: ApprovalRequest): Record<"texts" | "fields", Entry[]> {
  const agent: Entry = ["Agent", agentOf(request)];
  const warnings = (request.warnings ?? []).map((warning): Entry => ["⚠️ Warning", warning]);
  if (request.kind === "plugin") {
    const { title, description, detail, toolName, pluginId, severity } = request;
    return {
      texts: [
        ["Title", title],
        ["Description", description],
        ["Detail", detail],
      ],
      fields: [agent, ["Tool", toolName], ["Plugin", pluginId], ["Severity", severity], ...warnings],
    };
  }
  const env = Object.entries(request.plan?.env ?? {}).map(([name, value]): Entry => ["Sets", `${name}=${value}`]);
  return {
    texts: [["Command", request.command]],
    fields: [
      agent,
      ["Host", describeHost(request)],
      ["Folder", request.cwd],
      ...env,
      ...warnings,
      [ALWAYS_LABEL, request.remembers],
    ],
  };
}
