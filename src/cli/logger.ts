import { styleText } from "node:util";
import type { Level, Logger } from "../base/log.ts";
import { visibleLine } from "../base/visible.ts";

const LEVELS: Level[] = ["debug", "info", "warn", "error"];
const COLOURS = { debug: "dim", info: "reset", warn: "yellow", error: "red" } as const;

function writeReadable(level: Level, message: string): void {
  const options = { stream: process.stderr };
  const time = styleText("dim", new Date().toTimeString().slice(0, 8), options);
  process.stderr.write(
    `${time} ${styleText(COLOURS[level], message.split("\n").map(visibleLine).join("\n         │ "), options)}\n`,
  );
}

async function jsonWriter(): Promise<typeof writeReadable> {
  const { pino } = await import("pino");
  const options = {
    level: "debug",
    base: null,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level: string) => ({ level }) },
  };
  const logger = pino(options, process.stderr);
  return (level, message, fields?: object) => logger[level](fields ?? {}, message);
}

/** Logs to standard error, since the terminal channel uses standard output. Text on a terminal, and JSON elsewhere. */
export async function createLogger(minLevel: Level): Promise<Logger> {
  const write: (level: Level, message: string, fields?: object) => void = process.stderr.isTTY
    ? writeReadable
    : await jsonWriter();
  // A full disk or a closed pipe may cost log lines, and must not stop the server.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  const at = (level: Level): Logger[Level] =>
    LEVELS.indexOf(level) < LEVELS.indexOf(minLevel) ? () => {} : (message, fields) => write(level, message, fields);
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}
