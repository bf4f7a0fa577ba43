import { mask } from "./mask.ts";
import { visible } from "./visible.ts";

type Fields = Record<string, string | undefined>;
export type Level = "debug" | "info" | "warn" | "error";

/** `console` fits this type, and so do most loggers. */
export type Logger = Record<Level, (message: string, fields?: Fields) => void>;

function mapLogger(logger: Logger, change: (message: string, fields?: Fields) => [string, Fields?]): Logger {
  const at =
    (level: Level): Logger[Level] =>
    (message, fields) =>
      logger[level](...change(message, fields));
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}

/** Removes the config's secrets, and likely others, from text that is bound for a log or an error. */
export function redact(text: string, secrets: readonly string[]): string {
  const forms = secrets.flatMap((secret) => [secret, encodeURIComponent(secret.toWellFormed())]);
  return mask(forms.reduce((clean, secret) => clean.replaceAll(secret, "[secret]"), text));
}

/** Wraps a logger so that if it throws or rejects, only that log line is lost. */
function neverFailing(logger: Logger): Logger {
  const at =
    (level: Level): Logger[Level] =>
    (message, fields) =>
      void Promise.try(() => logger[level](message, fields)).catch(() => {});
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}

/**
 * Redacts secrets from each message. All logging passes through here, so it also escapes terminal control characters.
 */
export function withoutSecrets(logger: Logger, secrets: () => readonly string[]): Logger {
  return mapLogger(neverFailing(logger), (message, fields) => [visible(redact(message, secrets())), fields ?? {}]);
}

const REPEAT_AFTER_MS = 60_000;

/** For work that is retried often: an error that keeps coming back is logged once a minute. */
export function errorsWithoutRepeats(logger: Logger): (error: Error) => void {
  const loggedAt = new Map<string, number>();
  return ({ message }) => {
    const now = performance.now();
    for (const [earlier, at] of loggedAt) if (now - at >= REPEAT_AFTER_MS) loggedAt.delete(earlier);
    if (loggedAt.has(message)) return;
    loggedAt.set(message, now);
    logger.error(message);
  };
}

export function forConnection(logger: Logger, name: string): Logger {
  return mapLogger(logger, (message, fields) => [`${name}: ${message}`, { ...fields, link: name }]);
}
