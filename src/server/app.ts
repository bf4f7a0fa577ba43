import type { AddressInfo } from "node:net";
import { type FastifyInstance, fastify } from "fastify";
import { atMost } from "../base/timing.ts";
import { approvalRoutes } from "./approvals.ts";
import { auditRoutes } from "./audit.ts";
import { requireCaller } from "./auth.ts";
import { awayRoutes } from "./away.ts";
import { serveCompanions } from "./companion-socket.ts";
import { consoleRoutes } from "./console/routes.ts";
import type { ServerContext } from "./context.ts";
import { eventRoutes } from "./events.ts";
import { grantRoutes } from "./grants.ts";
import { healthRoutes } from "./health.ts";
import { HeldCalls } from "./held-calls.ts";
import { answerWithProblems } from "./problems.ts";
import { remotePolicyRoutes } from "./remote-policy/routes.ts";
import { webhookRoutes } from "./webhooks.ts";

const FINISH_CALLS_MS = 3000;

export interface Server {
  url: string;
  close(): Promise<void>;
}

/** Routes check their input with zod, so Fastify's own schema compilers need never be loaded. */
function noCompiler(): never {
  throw new Error("Routes take no JSON schema");
}

function createApp(context: ServerContext, heldCalls: HeldCalls): FastifyInstance {
  const app = fastify({
    bodyLimit: context.core.config.server.limits.bodyBytes,
    requestTimeout: 30_000,
    return503OnClosing: false,
    routerOptions: { maxParamLength: 512 },
    schemaController: { compilersFactory: { buildValidator: noCompiler, buildSerializer: noCompiler } },
  });
  answerWithProblems(app, context);
  healthRoutes(app, context);
  app.register(async (open) => webhookRoutes(open, context));
  app.register(async (pages) => consoleRoutes(pages, context));
  app.register(async (api) => {
    // Clients often declare JSON on a call that has no body, such as a withdrawal.
    const parseJson = api.getDefaultJsonParser("error", "error");
    api.removeAllContentTypeParsers();
    api.addContentTypeParser<string>("application/json", { parseAs: "string" }, (request, body, done) =>
      parseJson(request, body || "{}", done),
    );
    requireCaller(api, context);
    approvalRoutes(api, context.core, heldCalls);
    grantRoutes(api, context.core);
    awayRoutes(api, context.core);
    auditRoutes(api, context.core);
    eventRoutes(api, context, heldCalls);
    api.register(async (admin) => remotePolicyRoutes(admin, context));
  });
  return app;
}

export async function startServer(context: ServerContext): Promise<Server> {
  const { host, port } = context.core.config.server;
  const heldCalls = new HeldCalls(context.core);
  const app = createApp(context, heldCalls);
  await app.listen({ host, port }).catch((error: NodeJS.ErrnoException) => {
    const mend =
      error.code === "EADDRINUSE"
        ? "Stop what is using it, or change server.port"
        : "Check server.host and server.port";
    throw new Error(`Cannot listen on ${host}:${port} (${error.code}). ${mend}`);
  });
  const closeCompanions = await serveCompanions(context, app.server);

  const reachable = { "0.0.0.0": "127.0.0.1", "::": "::1" }[host] ?? host;
  return {
    url: `http://${reachable.includes(":") ? `[${reachable}]` : reachable}:${(app.server.address() as AddressInfo).port}`,
    async close() {
      heldCalls.close();
      // A call that ends from now on leaves its connection idle, and that must not hold the server open.
      const sweep = setInterval(() => app.server.closeIdleConnections(), 10);
      await atMost(FINISH_CALLS_MS, Promise.all([app.close(), closeCompanions()]));
      clearInterval(sweep);
      app.server.closeAllConnections();
    },
  };
}
