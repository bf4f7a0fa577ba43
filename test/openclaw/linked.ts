import { expect, onTestFinished } from "vitest";
import { openGateway } from "../../src/sources/openclaw/source.ts";
import { listening } from "../adapters/host.ts";
import { startFakeGateway } from "../fakes/gateway.ts";
import { sourceHost } from "./host.ts";

export async function fakeGateway() {
  const gateway = await startFakeGateway();
  onTestFinished(gateway.close);
  return gateway;
}

/** A fake gateway and a source for it that is not listening yet. */
export async function unlinked(config = {}) {
  const gateway = await fakeGateway();
  const host = sourceHost();
  const source = openGateway({ ...gateway.config, ...config }, host);
  /** Raises an exec request, and gives its ref once the host has it. */
  async function pending(fields = {}) {
    const id = gateway.raiseExec({ command: "make deploy", ...fields });
    await expect.poll(() => host.requests.has(id)).toBe(true);
    return { id, kind: "exec" };
  }
  return { gateway, host, source, pending };
}

export async function linked() {
  const parts = await unlinked();
  return { ...parts, link: await listening(parts.source) };
}
