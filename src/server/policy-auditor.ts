import { hostname } from "node:os";
import { approvalsPath, readApprovalsText } from "../agents/policy-files/read.ts";
import { auditSections } from "../core/audit/settings.ts";
import { ApprovalsFileError, parseApprovals, withoutUsage } from "../policy/approvals-file.ts";
import type { Store } from "../store/store.ts";

/**
 * Returns a task to repeat. It audits changes to this host's approvals file, including edits by hand, which no command
 * reports.
 */
export function policyAuditor(store: Store, stateDir: string): () => Promise<void> {
  const path = approvalsPath(stateDir);
  const place = `${hostname()}:${path}`;
  let seen: string | undefined;
  return async () => {
    let text: string | undefined;
    try {
      text = readApprovalsText(path);
      if (text === seen) return;
      const { defaults, agents = {} } = withoutUsage(parseApprovals(text, path));
      const sections = Object.entries(agents).map(([id, scope]): [string, unknown] => [`agents.${id}`, scope]);
      if (defaults) sections.unshift(["defaults", defaults]);
      await auditSections(store, { type: "policy", key: place, place, sections });
    } catch (error) {
      // A damaged file allows nothing. Its changes are audited once it is fixed.
      if (!(error instanceof ApprovalsFileError)) throw error;
    }
    // Remember damaged text too, since parsing a huge file again at every check would stall the server.
    seen = text;
  };
}
