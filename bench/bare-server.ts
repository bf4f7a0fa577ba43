// The yardstick for throughput: a Fastify route that does one durable insert.
import { randomUUID } from "node:crypto";
import { DatabaseSync } from "node:sqlite";
import { fastify } from "fastify";

const db = new DatabaseSync("bare.sqlite");
db.exec("pragma journal_mode = wal; pragma synchronous = full; create table requests (id text primary key, body text)");
const insert = db.prepare("insert into requests values (?, ?)");

const app = fastify().post("/v1/approvals", async ({ body }, reply) => {
  const id = randomUUID();
  insert.run(id, JSON.stringify(body));
  return reply.status(201).send({ id });
});
console.log(await app.listen({ host: "127.0.0.1", port: 0 }));
