import { expect, test } from "vitest";
import { startRig } from "../rig.ts";
import { telegramScene } from "../scene.ts";

async function start() {
  const scene = await telegramScene();
  const rig = await startRig({ channels: scene.channels() });
  return { ...scene, rig, open: (path) => fetch(rig.url + path) };
}

test("with an account down the server is alive, and not ready", async () => {
  const { fake, bot, open } = await start();
  fake.revoke(bot);
  await expect
    .poll(async () => (await open("/readyz")).json())
    .toMatchObject({ status: 503, detail: "telegram/default is failing" });
  expect((await open("/healthz")).status).toBe(200);
});

test("metrics count what is pending, the times to card and decision, and failures", async () => {
  const { rig, fake, open } = await start();
  fake.fail("server-error", 1);
  const [denied] = await Promise.all([await rig.raise(), await rig.raise()].map(rig.delivered));
  await rig.ops.decide(denied.id, "deny");
  expect((await (await open("/metrics")).text()).split("\n")).toEqual(
    expect.arrayContaining([
      "countersign_pending_approvals 1",
      'countersign_time_to_card_seconds_count{account="telegram/default"} 2',
      'countersign_time_to_decision_seconds_count{status="denied"} 1',
      expect.stringMatching(/^countersign_failures_total\{account="telegram\/default",cause="[\w-]+"\} 1$/),
    ]),
  );
});

test("every route in the OpenAPI document is served, and its record has the fields of a real one", async () => {
  const { rig, open } = await start();
  const { paths, components } = await (await open("/openapi.json")).json();
  // Only a question's record has `answers`, and only one that was allowed past its rule has `rulePassedOver`.
  const record = await rig.raise({ title: "Which?", questions: [{ text: "Which?", freeText: true }] });
  const fields = [...Object.keys(record), "rulePassedOver"];
  expect(Object.keys(components.schemas.Approval.properties).sort()).toEqual(fields.sort());

  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => [method, path]),
  );
  expect(routes).toContainEqual(["post", "/v1/approvals/{id}/decision"]);
  for (const [method, path] of routes.filter(([, path]) => path.startsWith("/v1/"))) {
    expect((await fetch(rig.url + path, { method })).status, `${method} ${path}`).toBe(401);
  }
  expect((await open("/v1/invented")).status).toBe(404);
});

test("no GET decides, even with the admin's token", async () => {
  const { rig, open } = await start();
  const record = await rig.raise();
  for (const path of Object.keys((await (await open("/openapi.json")).json()).paths)) {
    for (const query of ["", "?decision=allow-once"]) {
      await (await rig.call("GET", path.replace("{id}", record.id) + query)).body.cancel();
    }
  }
  expect(await rig.status(record)).toBe("pending");
});
