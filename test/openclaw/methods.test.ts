import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { GatewayConnection } from "../../src/sources/openclaw/connection.ts";
import { loadDevice } from "../../src/sources/openclaw/device.ts";
import { ANSWERING, EDITING, READING } from "../../src/sources/openclaw/methods.ts";
import { unlinked } from "./linked.ts";

const manual = readFileSync(new URL("../../docs/agents/openclaw-connect.md", import.meta.url), "utf8");

test.each([
  ["read", READING],
  ["answer", ANSWERING],
  ["edit", EDITING],
])("the manual lists exactly the methods that %s", (verb, methods) => {
  const rows = manual.split("\n").map((line) => line.split(" | "));
  const listed = rows.filter((cells) => cells[1] === verb).flatMap(([names]) => names.match(/[\w.]+/g));
  expect(listed.toSorted()).toEqual(methods.toSorted());
});

test("without editPolicy, every method that edits is refused", async () => {
  const { gateway, host } = await unlinked();
  const connection = new GatewayConnection({ ...gateway.config, editPolicy: false }, await loadDevice(host.state));
  onTestFinished(() => connection.close());
  await connection.open();
  for (const method of EDITING) {
    await expect(connection.call(method, {}, z.unknown())).rejects.toMatchObject({ code: "editing-off" });
  }
});
