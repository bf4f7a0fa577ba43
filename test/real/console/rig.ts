import { afterAll, beforeAll } from "vitest";
import { buildConsole, launchChromium, openPage } from "../../console/chromium.ts";
import { newLink } from "../../console/visitor.ts";
import { startRig } from "../../rig.ts";
import { telegramScene } from "../../scene.ts";

/** Each test file that imports this one has a browser of its own. */
export let browser = null;
beforeAll(async () => {
  buildConsole();
  browser = await launchChromium();
});
afterAll(() => browser?.close());

const serveAlone = async (config) => ({ rig: await startRig(config) });

/**
 * The admin token is the lead's, and production takes both the lead and the on-call. A `setting` from settings.ts
 * replaces the browser or the servers.
 */
export async function start({ token, setting, ...options } = {}) {
  const { serve = serveAlone, launch = () => browser } = setting ?? {};
  const scene = await telegramScene();
  const { lead, oncall } = scene;
  const config = {
    channels: scene.channels([lead, oncall]),
    tools: { exec: { commandHighlighting: true } },
    people: { lead: { ids: [`telegram:${lead.id}`, "token:admin"] }, oncall: { ids: [`telegram:${oncall.id}`] } },
    rules: [{ name: "production", match: { command: "prod" }, approvers: ["lead", "oncall"], quorum: 2 }],
  };
  const { rig, front = rig, pageOptions } = await serve(config);
  const link = await newLink(front, token);
  const page = await openPage(await launch(), link, { ...options, ...pageOptions });
  await page.getByText("Nothing is waiting").waitFor();
  return {
    ...scene,
    config,
    rig,
    link,
    page,
    button: (name) => page.getByRole("button", { name, exact: true }),
    shown: (text) => page.getByText(text).first().waitFor(),
    visit: (name) => page.getByRole("navigation").getByRole("link", { name }).click(),
  };
}
