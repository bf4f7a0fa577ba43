const DECISIONS = ["allow-once", "allow-always", "deny"];
const nulls = (...keys) => Object.fromEntries(keys.map((key) => [key, null]));
const CONTEXT = nulls(
  "scope",
  "agentId",
  "sessionKey",
  "turnSourceChannel",
  "turnSourceTo",
  "turnSourceAccountId",
  "turnSourceThreadId",
);
const BLANK = {
  exec: {
    ...CONTEXT,
    ...nulls("cwd", "host", "nodeId", "warningText", "commandAnalysis"),
    allowedDecisions: DECISIONS,
  },
  plugin: { ...CONTEXT, ...nulls("pluginId", "detail", "severity", "toolName"), description: "No more is known." },
};

/** The fake gateway's record of approvals. `publish` is told of each change. */
export function approvalTable(publish) {
  const records = new Map();
  const listed = ({ kind, id, request, createdAtMs, expiresAtMs }) => ({
    approvalKind: kind,
    id,
    request,
    createdAtMs,
    expiresAtMs,
  });
  const offered = (record) => [...new Set([...(record.request.allowedDecisions ?? DECISIONS), "deny"])];

  function endSilently(id, ending) {
    const record = records.get(id);
    clearTimeout(record.timer);
    record.ending = { resolver: { kind: "system" }, ...ending };
  }

  function end(id, ending, resolvedBy = null) {
    const record = records.get(id);
    if (record.ending) return false;
    endSilently(id, ending);
    // Expiry and cancellation are announced as a deny.
    const event = { id, decision: ending.decision ?? "deny", resolvedBy, ts: Date.now(), request: record.request };
    publish(`${record.kind}.approval.resolved`, event);
    return true;
  }

  return {
    records,
    offered,
    end,
    endSilently,
    pending: (kind?) =>
      [...records.values()].filter((each) => !each.ending && each.kind === (kind ?? each.kind)).map(listed),
    decide: (id, decision, resolver, name) =>
      end(id, { status: decision === "deny" ? "denied" : "allowed", decision, reason: "user", resolver }, name),
    raise({ kind, id, timeoutMs, ...fields }) {
      const createdAtMs = Date.now();
      const timer = setTimeout(() => end(id, { status: "expired", reason: "timeout" }), timeoutMs).unref();
      const request = { ...BLANK[kind], ...fields };
      records.set(id, { kind, id, request, createdAtMs, expiresAtMs: createdAtMs + timeoutMs, timer });
      publish(`${kind}.approval.requested`, listed(records.get(id)));
      return id;
    },
    snapshot(id) {
      const record = records.get(id);
      const presentation = { kind: record.kind, allowedDecisions: offered(record) };
      const { createdAtMs, expiresAtMs } = record;
      return { id, status: "pending", presentation, createdAtMs, expiresAtMs, ...record.ending };
    },
  };
}
