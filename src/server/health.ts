import type { FastifyInstance } from "fastify";
import { countPending } from "../store/approvals.ts";
import type { ServerContext } from "./context.ts";
import { Refusal } from "./problems.ts";

/** These routes need no token, so they reveal only connection names, states and counts. */
export function healthRoutes(app: FastifyInstance, { core, replicas, metrics }: ServerContext): void {
  app.get("/healthz", async () => ({ status: "alive" }));

  app.get("/readyz", async () => {
    await countPending(core.store.db);
    const connections = replicas.connections
      .filter(({ state }) => state !== "connected")
      .map(({ name, state }) => ({ name, state }));
    const detail = connections.map(({ name, state }) => `${name} is ${state}`).join("; ");
    if (connections.length > 0) throw new Refusal(503, "not-ready", detail, { connections });
    return { status: "ready" };
  });

  app.get("/metrics", async (_, reply) => {
    const pending = await countPending(core.store.db).catch(() => Number.NaN);
    return reply.type(metrics.contentType).send(await metrics.render({ pending, connections: replicas.connections }));
  });

  app.get("/openapi.json", async () => (await import("./openapi.ts")).openApi());
}
