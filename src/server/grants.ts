import type { FastifyInstance } from "fastify";
import type { Core } from "../core/approvals/core.ts";
import { grantsFor, revoke, revokeAll } from "../core/approvals/grants/manage.ts";
import { grantRecordOf } from "../core/approvals/record.ts";
import type { GrantList, GrantRecord } from "../model/api.ts";
import type { ById } from "./approvals.ts";
import { forbidden, requireScope } from "./auth.ts";
import { Refusal } from "./problems.ts";

export function grantRoutes(app: FastifyInstance, core: Core): void {
  app.get("/v1/grants", async ({ caller }): Promise<GrantList> => {
    requireScope(caller, "read", "approvals");
    return { items: (await grantsFor(core, caller)).map(grantRecordOf) };
  });

  app.delete("/v1/grants", async ({ caller }): Promise<GrantList> => {
    requireScope(caller, "approvals");
    return { items: (await revokeAll(core, caller)).map(grantRecordOf) };
  });

  app.delete<ById>("/v1/grants/:id", async ({ caller, params }): Promise<GrantRecord> => {
    requireScope(caller, "approvals");
    const result = await revoke(core, params.id, caller);
    if (result.type === "revoked") return grantRecordOf(result.grant);
    throw result.type === "unknown" ? new Refusal(404, "unknown", "No grant in force has that id") : forbidden("admin");
  });
}
