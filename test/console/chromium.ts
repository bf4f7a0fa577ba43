import { execFileSync } from "node:child_process";
import { existsSync, globSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { expect, onTestFinished } from "vitest";

const ROOT = join(import.meta.dirname, "../..");
const NAMES = ["chromium", "chromium-browser", "google-chrome"];
/** The browser has no business beyond loopback. */
const QUIET = ["gpu", "quic", "background-networking", "component-update", "sync"].map((name) => `--disable-${name}`);

export const DESKTOP = { width: 1280, height: 800 };
export const PHONE = { width: 360, height: 740 };

const changedAt = (path) => statSync(join(ROOT, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** Builds only if a source is newer than the last build. The console also imports from the rest of `src`. */
export function buildConsole() {
  const builtAt = changedAt("dist/console/index.html");
  if (globSync(["src/**", "package-lock.json"], { cwd: ROOT }).every((path) => changedAt(path) < builtAt)) return;
  const env = { ...process.env, NODE_ENV: "production" };
  execFileSync(process.execPath, ["node_modules/vite/bin/vite.js", "build", "src/console"], { cwd: ROOT, env });
}

export function launchChromium(options = {}) {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)));
  const executablePath = process.env.TEST_CHROMIUM || onPath.find((path) => existsSync(path));
  if (!executablePath) throw new Error("Chromium is not on the PATH. Install it, or set TEST_CHROMIUM to its program");
  return chromium.launch({ executablePath, args: [...QUIET, "--no-first-run"], ...options });
}

/** A page in a fresh profile. The test fails if a script throws, or the content security policy blocks anything. */
export async function openPage(browser, url, options = {}) {
  const context = await browser.newContext({ viewport: DESKTOP, locale: "en-GB", timezoneId: "UTC", ...options });
  const faults = [];
  context.on("weberror", (fault) => faults.push(fault.error().message));
  context.on(
    "console",
    (message) => /Content.Security.Policy|Trusted/i.test(message.text()) && faults.push(message.text()),
  );
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  const page = await context.newPage();
  await page.goto(url);
  return page;
}

/** What axe finds, of any impact, and whether the page is wider than the screen. */
export async function flawsOf(page) {
  await page.evaluate(axe.source);
  // Preloading would fetch the style sheets, which the page's policy has no need to allow.
  const { violations } = await page.evaluate("axe.run({ preload: false })");
  const isTooWide = await page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth");
  return [
    ...violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
    ...(isTooWide ? ["the page scrolls sideways"] : []),
  ];
}
