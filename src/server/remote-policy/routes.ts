import type { FastifyInstance } from "fastify";
import type { ById } from "../approvals.ts";
import { requireScope } from "../auth.ts";
import type { ServerContext } from "../context.ts";
import { parseInput } from "../problems.ts";
import { hostQuery, policyEdits, policyReplacement } from "./schemas.ts";

/** The policy of gateways and their nodes. Each route loads its code on first use. */
export function remotePolicyRoutes(app: FastifyInstance, context: ServerContext): void {
  const { core } = context;
  app.addHook("onRequest", async ({ caller }) => requireScope(caller, "admin"));

  app.get("/v1/hosts", async () => ({ items: await (await import("./hosts.ts")).listHosts(core) }));

  app.get("/v1/hosts/policy", async ({ query }) =>
    (await import("./read.ts")).readPolicy(core, parseInput(hostQuery, query)),
  );

  app.put("/v1/hosts/policy", async ({ caller, query, body }) => {
    const { replacePolicy } = await import("./change.ts");
    return replacePolicy(context, caller, parseInput(hostQuery, query), parseInput(policyReplacement, body));
  });

  app.post("/v1/hosts/policy/edits", async ({ caller, query, body }) => {
    const [{ editPolicy }, { hashOf }] = await Promise.all([import("./change.ts"), import("./read.ts")]);
    const { edits, hash } = parseInput(policyEdits, body);
    const host = parseInput(hostQuery, query);
    return editPolicy(context, caller, host, edits, (file) => hash === undefined || hash === hashOf(file));
  });

  app.delete<ById>("/v1/hosts/always/:id", async ({ caller, query, params }) =>
    (await import("./change.ts")).revokeAlways(context, caller, parseInput(hostQuery, query), params.id),
  );
}
