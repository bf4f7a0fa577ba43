import type { FastifyInstance } from "fastify";
import { accountKey } from "../model/target.ts";
import type { ServerContext } from "./context.ts";
import { Refusal } from "./problems.ts";

/** Anyone can send this much before a signature is checked. */
const WEBHOOK_BYTES = 1_048_576;

type Params = { channel: string; accountId: string; path: string };

/**
 * These routes need no Countersign token: each adapter verifies its platform's signature, so the body is passed as raw
 * bytes.
 */
export function webhookRoutes(app: FastifyInstance, { core, connections }: ServerContext): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_, body, done) => done(null, body));

  app.post<{ Params: Params; Body?: Buffer }>(
    "/:channel/:accountId/:path",
    { bodyLimit: Math.min(core.config.server.limits.bodyBytes, WEBHOOK_BYTES) },
    async ({ params, headers, body }, reply) => {
      const key = accountKey(params);
      const account = core.config.accounts.find((each) => each.key === key);
      const running = account?.adapter.webhookPath === params.path ? connections.get(key) : undefined;
      if (!running?.connection?.webhook) throw new Refusal(404, "no-route", "No account takes webhooks here");

      const response = await running.connection
        .webhook({ headers, body: body ?? Buffer.alloc(0) })
        .catch((error: unknown) => {
          running.supervisor.recordFailure(error);
          throw new Refusal(503, "unavailable", "It could not be handled. Try again");
        });
      reply.status(response.status);
      return response.body === undefined
        ? reply.send()
        : reply.type("application/json").send(JSON.stringify(response.body));
    },
  );
}
