import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { runCli, startServe } from "../process.ts";
import { openStore, placeOf } from "../store/opened.ts";
import { query, startPostgres } from "./postgres.ts";

const folder = mkdtempSync(join(tmpdir(), "countersign-ca-"));
const CA = join(folder, "ca.pem");

function certify(name, extra = "") {
  const args = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=${name} -keyout ${name}.key -out ${name}.pem ${extra}`;
  execFileSync("openssl", args.trim().split(" "), { cwd: folder, stdio: "pipe" });
  return { key: readFileSync(join(folder, `${name}.key`)), cert: readFileSync(join(folder, `${name}.pem`)) };
}

let postgres = null;
beforeAll(async () => {
  certify("ca");
  certify("other");
  postgres = await startPostgres(certify("db", "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1"));
});
afterAll(async () => {
  await postgres?.close();
  rmSync(folder, { recursive: true });
});

test("with a private CA, sslmode=require fails with advice, and the advice gives a server on TLS", async () => {
  const url = await postgres.createDatabase();
  const place = placeOf(`${url}?sslmode=require`);
  writeFileSync(join(place.stateDir, "config.json5"), JSON.stringify(place.config));
  const [served, examined] = await Promise.all([runCli(["serve"], place), runCli(["doctor"], place)]);
  expect(served).toMatchObject({ code: 2, stderr: expect.stringContaining("certificate is not trusted") });
  expect(served.stderr + examined.stdout).not.toContain(postgres.password);
  const [advice] = /\?sslmode=\S+/.exec(served.stderr);
  expect(examined).toMatchObject({ code: 1, stdout: expect.stringContaining(advice) });

  const server = await startServe({ store: { url: url + advice.replace("/path/to/ca.pem", CA) } });
  expect(await server.status(await server.raise())).toBe("pending");
  const sessions =
    "select distinct ssl from pg_stat_ssl join pg_stat_activity using (pid) where application_name = 'countersign'";
  expect(await query(url, sessions)).toEqual([{ ssl: true }]);
});

test.for([
  ["another CA", "127.0.0.1", join(folder, "other.pem"), "give the CA that signed it"],
  ["a CA file that is missing", "127.0.0.1", join(folder, "missing.pem"), /missing\.pem.*full paths/],
  ["a host that the certificate does not list", "localhost", CA, "a host name that the certificate lists"],
])("%s is refused with the cause", async ([, host, ca, cause]) => {
  const url = (await postgres.createDatabase()).replace("127.0.0.1", host);
  await expect(openStore({ location: `${url}?sslmode=verify-full&sslrootcert=${ca}` })).rejects.toThrow(cause);
});
