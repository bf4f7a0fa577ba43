import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";

/** From below the ports that the system hands out, so that nothing takes it while its service is down. */
export async function sparePort() {
  for (;;) {
    const port = randomInt(20_000, 32_000);
    const probe = createServer();
    if (await once(probe.listen(port, "127.0.0.1"), "listening").catch(() => false)) {
      await once(probe.close(), "close");
      return port;
    }
  }
}
