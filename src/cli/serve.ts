import { mkdtempSync, rmSync, watchFile } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Level } from "../base/log.ts";
import { stateFolder } from "../base/paths.ts";
import { configPath, parseConfigFile, readConfigFile } from "../config/file.ts";
import { firstLink } from "../server/console/credentials.ts";
import { type Service, startService } from "../service.ts";
import { createLogger } from "./logger.ts";

const WATCH_EVERY_MS = 500;
const EXIT_WITHIN_MS = 4500;
const DEMO_CONFIG = { server: { port: 0 }, tools: { exec: { commandHighlighting: true } } };

export interface ServeOptions {
  config?: string;
  demo?: boolean;
  logLevel: Level;
}

async function printWelcome({ url, context }: Service, isDemo: boolean): Promise<void> {
  // Under `npm start` the command is not on the PATH.
  const cli = process.env.npm_lifecycle_event === "start" ? "npm run -s countersign --" : "countersign";
  const prefix = isDemo ? `COUNTERSIGN_STATE_DIR=${context.stateDir} ` : "";
  const onTerminal = context.core.config.accounts.some(({ channel }) => channel === "terminal");
  // The link is a secret, so it is printed and never logged.
  const link = await firstLink(context, url).catch((error: Error) => context.log.error(error.message));
  console.log(
    [
      `Countersign is serving at ${url}`,
      "",
      ...(link
        ? [`To open the console, use this link once (for another: ${prefix}${cli} console):`, `  ${link}`, ""]
        : []),
      "To raise a request, run this in another terminal:",
      `  ${prefix}${cli} ask -- rm -rf build`,
      ...(onTerminal
        ? [
            "Its card appears here. Answer it by typing the /approve line that it shows.",
            "",
            `To get cards in chat, stop this server and run: ${cli} init`,
          ]
        : []),
    ].join("\n"),
  );
}

function reloadOnChange(service: Service, flag: string | undefined): void {
  const { log } = service.context;
  const reload = async (): Promise<void> => {
    try {
      await service.reload(() => parseConfigFile(configPath(flag)));
      log.info("the config is reloaded");
    } catch (error) {
      log.error(`${(error as Error).message}\nThe server keeps using the previous config.`);
    }
  };
  process.on("SIGHUP", reload);
  // Polling also notices a file that is replaced by an editor or created later, and a symlink that gets a new target.
  watchFile(configPath(flag), { interval: WATCH_EVERY_MS }, (now, before) => {
    if (now.mtimeMs !== before.mtimeMs || now.ino !== before.ino) void reload();
  });
}

export async function serve({ config, demo = false, logLevel }: ServeOptions): Promise<void> {
  const log = await createLogger(logLevel);
  const stateDir = demo ? mkdtempSync(join(tmpdir(), "countersign-demo-")) : stateFolder();
  if (demo) process.on("exit", () => rmSync(stateDir, { recursive: true, force: true }));

  // The demo reads no config, so that it takes no updates from real bots and writes to no real store.
  const file = demo ? { path: join(stateDir, "demo"), content: DEMO_CONFIG } : readConfigFile(config);
  const service = await startService({ file, stateDir, log });
  for (const signal of ["SIGTERM", "SIGINT"]) {
    process.once(signal, () => {
      setTimeout(() => process.exit(0), EXIT_WITHIN_MS);
      void service.close().finally(() => process.exit(0));
    });
  }
  // An unhandled rejection in one account's SDK must not stop the other accounts.
  process.on("unhandledRejection", (error) =>
    service.context.log.error(`unhandled: ${(error as Error)?.stack ?? error}`),
  );
  if (!demo) reloadOnChange(service, config);

  await printWelcome(service, demo);
  if (demo) await (await import("./demo.ts")).raiseSamples(service.context.core);
}
