import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { runCli, startServe } from "../process.ts";
import { telegramScene } from "../scene.ts";
import { desk } from "../setup/desk.ts";
import { startCaddy } from "./caddy.ts";
import { startGateway } from "./gateway.ts";
import { sparePort } from "./port.ts";

const PASSWORD = "correct horse, battery & stäple";

let gateway: Awaited<ReturnType<typeof startGateway>>;
beforeAll(async () => {
  gateway = await startGateway({ gateway: { auth: { mode: "password", password: PASSWORD } } });
});
afterAll(() => gateway?.stop());

/** What `doctor` says first of the gateway. */
async function linkOf(home, main, env = {}) {
  home.write("config.json5", { sources: { openclaw: { main } } });
  const { stdout } = await runCli(["doctor", "--json", "--timeout", "1m"], { stateDir: home.stateDir, env });
  expect(stdout).not.toContain("horse");
  return JSON.parse(stdout).findings.find(({ subject }) => subject === "openclaw/main");
}

async function expectRoundTrip({ fake, card, dm, lead }, server) {
  const { decision } = await gateway.raiseExec({ command: "make deploy" });
  await fake.press(lead, await card(dm(lead), { shortId: "make deploy" }), "allow-once");
  expect(await decision()).toBe("allow-once");
  expect(server.run.stdout + server.run.stderr).not.toContain("horse");
}

test("init --add --from-openclaw links a gateway that has a password, and a card's answer reaches it", async () => {
  const [scene, home] = [await telegramScene(), desk()];
  home.write("config.json5", `// Mine.\n${JSON.stringify({ channels: scene.channels() })}`);
  const { code, stdout } = await home.init(["--add", "--from-openclaw", join(gateway.stateDir, "openclaw.json")]);
  expect(code).toBe(0);
  expect(stdout).toContain("openclaw/main: for agent main, every command runs unasked");
  expect(home.read("config.json5")).toContain("// Mine.");
  expect(home.config().sources.openclaw).toEqual({
    main: { url: gateway.url, password: "file:secrets/openclaw.main.password" },
  });

  const server = await startServe(home.config(), { stateDir: home.stateDir });
  await expectRoundTrip(scene, server);
  await server.kill("SIGTERM");
  expect(stdout + home.read("config.json5") + home.read("store.sqlite")).not.toContain("horse");
});

test.each([
  [{}, "wants a password"],
  [{ password: "wrong horse" }, "refused the password"],
])("with %j, doctor says that the gateway %s", async (secret, cause) => {
  expect(await linkOf(desk(), { url: gateway.url, ...secret })).toMatchObject({
    status: "failure",
    message: expect.stringContaining(cause),
    mend: expect.stringContaining("gateway.auth.password"),
  });
});

test("through a TLS proxy it pairs over wss://, and then needs no password", async () => {
  const [scene, home] = [await telegramScene(), desk()];
  const address = `localhost:${await sparePort()}`;
  // A gateway refuses a proxied client whose address is a trusted proxy's own, as loopback is here.
  const certificate = await startCaddy(`https://${address}`, [new URL(gateway.url).host], {
    clientAddress: "192.0.2.10",
  });
  const env = { NODE_EXTRA_CA_CERTS: certificate };
  const main = { url: `wss://${address}`, password: PASSWORD };

  expect(await linkOf(home, main)).toMatchObject({
    status: "failure",
    mend: expect.stringContaining("NODE_EXTRA_CA_CERTS"),
  });
  const unpaired = await linkOf(home, main, env);
  expect(unpaired).toMatchObject({ status: "failure", mend: expect.stringContaining("openclaw devices approve") });
  await gateway.cli(...unpaired.mend.split("run: openclaw ")[1].split(" "));
  expect(await linkOf(home, main, env)).toMatchObject({ status: "ok" });

  const config = { sources: { openclaw: { main: { url: main.url } } }, channels: scene.channels() };
  await expectRoundTrip(scene, await startServe(config, { stateDir: home.stateDir, env }));
});
