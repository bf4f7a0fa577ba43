import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { z } from "zod";
import { hasScope, personOf } from "../../core/access/approvers.ts";
import { route } from "../../core/routing/route.ts";
import { type ById, findOne } from "../approvals.ts";
import { actorOf, requireCaller, requireScope } from "../auth.ts";
import type { ServerContext } from "../context.ts";
import { parseInput, Refusal } from "../problems.ts";
import { checkBrowser, checkHost, joinSecret, sessionSecretOf, setCookie } from "./browser.ts";
import { closeSession, createLink, newSecret, openSession, removeInvalid } from "./credentials.ts";
import type { OfferDurations, SessionView } from "./protocol.ts";

const CLEAN_UP_EVERY_MS = 3_600_000;

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; " +
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "cache-control": "no-store",
};

async function sendFile(reply: FastifyReply, subfolder: string, name: string): Promise<Buffer> {
  const { type, content } = await (await import("./files.ts")).builtFile(subfolder, name);
  reply.type(type);
  return content;
}

/** The page is opened by a person, who should not have to read JSON. */
function refuseInPlainText(error: Error, _: FastifyRequest, reply: FastifyReply): void {
  if (!(error instanceof Refusal)) throw error;
  reply.status(error.status).type("text/plain; charset=utf-8").send(`${error.message}.\n`);
}

/** The routes that a browser needs before it has a session. */
function publicRoutes(app: FastifyInstance, context: ServerContext): void {
  const { core, log } = context;
  app.get("/", { errorHandler: refuseInPlainText }, (_, reply) => sendFile(reply, "", "index.html"));

  app.get<{ Params: { name: string } }>("/console/files/:name", async ({ params }, reply) => {
    const content = await sendFile(reply, "console/files", params.name);
    // Each name holds a hash of its content.
    return reply.header("cache-control", "max-age=31536000, immutable").send(content);
  });

  app.post("/console/session", { bodyLimit: 1024 }, async (request, reply) => {
    checkBrowser(request, core.config);
    const { link } = parseInput(z.strictObject({ link: z.string() }), request.body);
    const secret = { cookie: newSecret(), key: newSecret() };
    const token = await openSession(context, link, joinSecret(secret));
    if (!token) throw new Refusal(410, "link-spent", "This link has expired, or has been used");
    log.info(`token:${token.name} signed in to the console`);

    // The page is about to forget its earlier key, and could then never sign that session out.
    const earlier = sessionSecretOf(request);
    if (earlier) await closeSession(context, joinSecret(earlier));
    const cookies = [secret, ...(earlier ? [{ ...earlier, cookie: "" }] : [])];
    const header = cookies.map((each) => setCookie(core.config, each));
    return reply.status(201).header("set-cookie", header).send({ key: secret.key });
  });
}

function sessionRoutes(app: FastifyInstance, context: ServerContext): void {
  const { core } = context;
  app.post("/console/links", async ({ caller, host }, reply) => {
    // A session that could create a link would never expire.
    const token = caller.via === "api" && context.tokens().find(({ name }) => name === caller.name);
    if (!token) throw new Refusal(403, "forbidden", "Only a token can make a sign-in link");
    return reply.status(201).send(await createLink(context, token, `http://${host}`));
  });

  app.get("/console/session", async ({ caller }): Promise<SessionView> => {
    const { config, store } = core;
    return {
      name: caller.name,
      person: personOf(config, actorOf(caller)),
      mayDecide: hasScope(caller.scopes, "approvals"),
      isAdmin: hasScope(caller.scopes, "admin"),
      commandHighlighting: config.commandHighlighting,
      now: store.now(),
    };
  });

  app.delete("/console/session", async (request, reply) => {
    const secret = sessionSecretOf(request);
    if (!secret) throw new Refusal(400, "invalid", "There is no session to end");
    await closeSession(context, joinSecret(secret));
    reply.header("set-cookie", setCookie(core.config, { ...secret, cookie: "" }));
    return reply.status(204).send();
  });
}

/** The routes that the pages need beyond `/v1`. Each loads its code on first use. */
function pageRoutes(app: FastifyInstance, context: ServerContext): void {
  const { core } = context;
  app.get<ById>("/console/approvals/:id/spans", async ({ params }) => {
    const { request } = await findOne(core, params.id, undefined);
    return request.kind === "exec" ? (await import("../../policy/shell/spans.ts")).commandSpans(request.command) : [];
  });
  app.get<ById>("/console/approvals/:id/offers", async ({ params }): Promise<OfferDurations> => {
    const { offers = [] } = await findOne(core, params.id, undefined);
    return Object.fromEntries(offers.map(({ id, lastsMs }) => [id, lastsMs]));
  });
  app.get<ById>(
    "/console/approvals/:id/excluded",
    async ({ params }) => route(core.config, (await findOne(core, params.id, undefined)).request).excluded,
  );

  app.get("/console/channels", async () => (await import("./channels.ts")).channelsView(context));
  app.post("/console/try-now", async ({ caller, body }, reply) => {
    requireScope(caller, "admin");
    await (await import("./channels.ts")).tryNow(context, caller, body);
    return reply.status(204).send();
  });
  app.post("/console/test-card", async ({ caller, body }, reply) => {
    requireScope(caller, "admin");
    return reply.status(201).send(await (await import("./channels.ts")).sendTestCard(core, caller, body));
  });

  app.get("/console/rules", async () => (await import("./routing.ts")).ruleViews(core.config));
  app.post("/console/route", async ({ body }) => (await import("./routing.ts")).explainSample(core.config, body));
}

/** A query names a gateway or a node. With none, the policy is this host's. */
function policyRoutes(app: FastifyInstance, context: ServerContext): void {
  const { core, stateDir } = context;
  const isRemote = (query: unknown): boolean => Object.keys(query ?? {}).length > 0;
  app.get("/console/policy", async ({ caller, query }) => {
    if (!isRemote(query)) return (await import("./policy.ts")).policyView(core.config, stateDir);
    requireScope(caller, "admin");
    return (await import("./remote-policy.ts")).remotePolicyView(core, query);
  });
  app.post("/console/policy/check", async ({ caller, query, body }) => {
    requireScope(caller, "admin");
    if (isRemote(query)) return (await import("./remote-policy.ts")).checkRemoteEdit(query, body);
    return (await import("./policy.ts")).checkEdit(body);
  });
  app.put("/console/policy", async ({ caller, query, body }) => {
    requireScope(caller, "admin");
    if (isRemote(query)) return (await import("./remote-policy.ts")).saveRemotePolicy(context, caller, query, body);
    return (await import("./policy.ts")).savePolicy(context, caller, body);
  });
}

function scheduleCleanUp(app: FastifyInstance, context: ServerContext): void {
  // A failure is harmless: the next clean-up repeats the work, and an invalid credential is refused anyway.
  const cleanUp = (): void => void removeInvalid(context).catch(() => {});
  cleanUp();
  const timer = setInterval(cleanUp, CLEAN_UP_EVERY_MS).unref();
  context.core.store.onAudit(({ type }) => type === "config" && cleanUp());
  app.addHook("onClose", async () => clearInterval(timer));
}

export function consoleRoutes(app: FastifyInstance, context: ServerContext): void {
  app.addHook("onRequest", async (request, reply) => {
    reply.headers(HEADERS);
    checkHost(request, context.core.config);
  });
  scheduleCleanUp(app, context);
  publicRoutes(app, context);
  app.register(async (guarded) => {
    requireCaller(guarded, context);
    guarded.addHook("onRequest", async ({ caller }) => requireScope(caller, "read"));
    sessionRoutes(guarded, context);
    pageRoutes(guarded, context);
    policyRoutes(guarded, context);
  });
}
