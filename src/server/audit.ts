import type { FastifyInstance } from "fastify";
import { whoAndWhere } from "../core/approvals/changes.ts";
import type { Core } from "../core/approvals/core.ts";
import { auditRecord } from "../core/audit/export.ts";
import { changeDetail } from "../core/audit/settings.ts";
import type { AuditRecord } from "../model/api.ts";
import { auditPages } from "../store/audit.ts";
import { type ById, findOne } from "./approvals.ts";
import { actorOf, requireScope } from "./auth.ts";
import { policyChange } from "./inputs.ts";
import { parseInput } from "./problems.ts";

export function auditRoutes(app: FastifyInstance, core: Core): void {
  const { store } = core;

  app.get<ById>("/v1/approvals/:id/audit", async ({ caller, params }): Promise<{ items: AuditRecord[] }> => {
    requireScope(caller, "read");
    const { id } = await findOne(core, params.id, undefined);
    const pages = await Array.fromAsync(auditPages(store.db, { approvalId: id }));
    return { items: pages.flat().map(auditRecord) };
  });

  // Policy lives on the host that runs the commands, so that host has to tell us of a change.
  app.post("/v1/audit/policy", async ({ caller, body }, reply) => {
    requireScope(caller, "request");
    const detail = changeDetail(parseInput(policyChange, body).change);
    await store.write(async (tx) => tx.audit({ type: "policy", ...whoAndWhere(actorOf(caller)), detail }));
    return reply.status(204).send();
  });
}
