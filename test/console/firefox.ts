import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
// Playwright 1.63 under another name: 1.66 needs emulation.setMediaFeaturesOverride, which Firefox ESR 153 lacks.
import { firefox } from "playwright-bidi";

const NAMES = ["firefox-esr", "firefox"];

/** Firefox never sends loopback through a proxy, and a SOCKS proxy that is a missing file stops all else. */
const LOOPBACK_ONLY = {
  "network.proxy.type": 1,
  "network.proxy.socks": `file://${join(import.meta.dirname, "no-such-socket")}`,
  "network.proxy.socks_port": 1,
  "network.proxy.socks5_remote_dns": true,
  "network.proxy.failover_direct": false,
  "network.proxy.allow_bypass": false,
  "network.trr.mode": 5,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "app.normandy.enabled": false,
  "browser.region.network.url": "",
  "dom.push.connection.enabled": false,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
};

/** An ordinary Firefox, driven over WebDriver BiDi. Playwright's own protocol needs a patched build. */
export function launchFirefox() {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)));
  const executablePath = process.env.TEST_FIREFOX || onPath.find((path) => existsSync(path));
  if (!executablePath) throw new Error("Firefox is not on the PATH. Install it, or set TEST_FIREFOX to its program");
  return firefox.launch({ channel: "moz-firefox", executablePath, firefoxUserPrefs: LOOPBACK_ONLY });
}
