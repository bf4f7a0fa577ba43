// The only methods of a gateway that we call, although the admin scope would permit any.

/** These change nothing on the gateway. */
export const READING = [
  "exec.approval.list",
  "plugin.approval.list",
  "openclaw.approval.list",
  "question.list",
  "approval.get",
  "question.get",
  "sessions.messages.subscribe",
  "sessions.messages.unsubscribe",
  "chat.history",
  "tasks.list",
  "node.list",
  "exec.approvals.get",
  "exec.approvals.node.get",
  "exec.approval.grants.list",
  "skills.status",
  "config.get",
  "sessions.list",
  "device.pair.list",
] as const;

/** These settle one request. */
export const ANSWERING = ["approval.resolve", "question.resolve"] as const;

/** These change what runs unasked, so they need the source's `editPolicy`. */
export const EDITING = ["exec.approvals.set", "exec.approvals.node.set", "exec.approval.grants.revoke"] as const;

export type Method = (typeof READING | typeof ANSWERING | typeof EDITING)[number];

export const isEditing = (method: Method): boolean => EDITING.some((editing) => editing === method);
