import { afterAll, expect, onTestFinished, vi } from "vitest";
import { launchFirefox } from "../../console/firefox.ts";
import { startRig } from "../../rig.ts";
import { startCaddy } from "../caddy.ts";
import { startGateway } from "../gateway.ts";
import { sparePort } from "../port.ts";
import { startPostgres } from "../postgres.ts";

// Other ways to run the console, for `start({ setting })`. `serve` gives the `rig` on which requests are raised, and
// the `front` server that the browser signs in to, if that is another.

/** Starts a service at its first use, and stops it after the file's tests. */
function shared(start, stop) {
  let started = null;
  afterAll(() => started?.then(stop));
  return () => {
    started ??= start();
    return started;
  };
}

const postgres = shared(startPostgres, (cluster) => cluster.close());
const gateway = shared(startGateway, (running) => running.stop());

async function twoReplicas(config) {
  const withStore = { ...config, store: { url: await (await postgres()).createDatabase() } };
  return [await startRig(withStore), await startRig(withStore)];
}

export const FIREFOX = { launch: shared(launchFirefox, (browser) => browser.close()) };

/** The browser uses one replica. The other takes the requests, and holds the Telegram account. */
export const REPLICAS = {
  async serve(config) {
    const [rig, front] = await twoReplicas(config);
    return { rig, front };
  },
};

/** Each call goes to the next of two replicas. Browsers resolve any name under `localhost` to loopback. */
export const TLS_PROXY = {
  async serve(config) {
    const publicUrl = `https://approvals.localhost:${await sparePort()}`;
    const replicas = await twoReplicas({ ...config, server: { publicUrl } });
    await startCaddy(
      publicUrl,
      replicas.map(({ url }) => url),
    );
    return { rig: replicas[0], pageOptions: { ignoreHTTPSErrors: true } };
  },
};

/** Requests are raised on a real OpenClaw gateway, and their status is the one that it records. */
export const GATEWAY = {
  async serve(config) {
    const { config: main, raiseExec, outcome } = await gateway();
    const rig = await startRig({ ...config, sources: { openclaw: { main } } });
    const pending = async () => (await rig.ops.list({ status: "pending" })).items;
    // The gateway outlives each test, and would hand what is left to the next.
    onTestFinished(async () => {
      for (const { id } of await pending()) await rig.ops.decide(id, "deny").catch(() => {});
      await expect.poll(pending).toEqual([]);
    });
    async function raise(request) {
      const { id } = await raiseExec({ command: "make deploy", ...request });
      return vi.waitUntil(async () => (await pending()).find(({ source }) => source.id === id), 20_000);
    }
    return { rig: { ...rig, raise, status: async ({ source }) => (await outcome(source.id)).status } };
  },
};
