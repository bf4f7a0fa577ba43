import type { FastifyInstance } from "fastify";
import { personOf } from "../core/access/approvers.ts";
import { comeBack, goAway, whoIsAway } from "../core/approvals/away.ts";
import type { Core } from "../core/approvals/core.ts";
import type { AwayList } from "../model/api.ts";
import { actorOf, requireScope } from "./auth.ts";

async function awayList(core: Core): Promise<AwayList> {
  const items = (await whoIsAway(core)).map(({ actor, since }) => ({
    actor,
    person: personOf(core.config, actor),
    since: new Date(since).toISOString(),
  }));
  return { items };
}

export function awayRoutes(app: FastifyInstance, core: Core): void {
  app.get("/v1/away", async ({ caller }): Promise<AwayList> => {
    requireScope(caller, "read", "approvals");
    return awayList(core);
  });

  app.post("/v1/away", async ({ caller }): Promise<AwayList & { released: number }> => {
    requireScope(caller, "approvals");
    const released = await goAway(core, actorOf(caller));
    return { ...(await awayList(core)), released };
  });

  app.delete("/v1/away", async ({ caller }): Promise<AwayList> => {
    requireScope(caller, "approvals");
    await comeBack(core, actorOf(caller));
    return awayList(core);
  });
}
