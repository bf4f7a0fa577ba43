import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { MASK } from "../../base/mask.ts";
import { expandHome, stateFolder } from "../../base/paths.ts";
import { quote } from "../../policy/shell/words.ts";
import type { Dialect } from "../dialects/dialect.ts";
import type { AgentSettings, HookEntry } from "../dialects/settings.ts";
import { type HookCommand, mentionsHook, readCommand, writeCommand } from "./hook-command.ts";
import { type HookOptions, timeLimitOf } from "./options.ts";
import { checkRecordedServer } from "./recorded-server.ts";
import { BOM, fatalFault, readSettings, SettingsError, type SettingsFile, saveSettings } from "./settings-file.ts";

/** An agent's settings file, and our hooks in it. */
export interface Survey {
  dialect: Dialect;
  agent: AgentSettings;
  file: SettingsFile;
  ours: (HookEntry & HookCommand)[];
  /** Entries in which the user has made our hook part of a longer command. They are never changed. */
  wrapped: HookEntry[];
  isOurs(command: string): boolean;
}

export interface Installation extends HookCommand {
  path: string;
  /** With any token that the user put there masked. */
  command: string;
  changed: boolean;
  wasInstalled: boolean;
}

export async function survey(dialect: Dialect, settings?: string): Promise<Survey> {
  const agent = await dialect.openSettings();
  const file = readSettings(agent, settings);
  const isOurs = (command: string): boolean => readCommand(dialect, command) !== undefined;
  const entries = agent.hooksIn(file.content).filter(({ command }) => mentionsHook(dialect, command));
  const ours = entries.flatMap((entry) => {
    const read = readCommand(dialect, entry.command);
    return read ? { ...entry, ...read } : [];
  });
  return { dialect, agent, file, ours, wrapped: entries.filter(({ command }) => !isOurs(command)), isOurs };
}

const fullPath = (path: string | undefined): string | undefined => path && resolve(expandHome(path));

/** What is not given stays as it was installed. Dropping `--agent` or `--fallback deny` could let more run unasked. */
function merged({ dialect, ours: [earlier] }: Survey, given: HookOptions): HookCommand {
  const was = earlier?.options ?? {};
  const options: HookOptions = {
    agent: given.agent ?? was.agent,
    config: fullPath(given.config) ?? was.config ?? fullPath(process.env.COUNTERSIGN_CONFIG),
    timeout: given.timeout ?? was.timeout,
    questions: given.questions ?? was.questions ?? "chat",
    fallback: dialect.runsWithoutDecision ? "deny" : (given.fallback ?? was.fallback ?? "terminal"),
    server: given.server?.trim() ?? was.server,
    tokenFile: fullPath(given.tokenFile?.trim()) ?? was.tokenFile,
  };
  const variables = { ...earlier?.variables };
  if (options.tokenFile) delete variables.COUNTERSIGN_TOKEN;
  if (options.server) delete variables.COUNTERSIGN_URL;
  if (!process.env.COUNTERSIGN_STATE_DIR) return { options, variables, stateDir: earlier?.stateDir };
  const stateDir = stateFolder();
  return { options, variables: { ...variables, COUNTERSIGN_STATE_DIR: quote(stateDir) }, stateDir };
}

/** Refuses a file in which the hook would have no effect, or would run twice. */
function refuseUnfit({ dialect, agent, file, ours, wrapped }: Survey, text: string): void {
  const fault = fatalFault(agent, { ...file, text });
  const refusal = (cause: string): Error => new SettingsError(file.path, [cause]);
  if (fault) throw refusal(`${dialect.title} cannot parse it, and would ignore the hook. On ${fault}`);
  if (wrapped[0]) {
    throw refusal(`a command of your own under ${wrapped[0].event} starts the hook; update it by hand, or remove it`);
  }
  if (new Set(ours.map(({ options }) => options.agent)).size > 1) {
    throw refusal("it has the hook with more than one --agent; update them by hand, or run hook uninstall first");
  }
}

/** Adds the hook to an agent's settings, or brings the one there up to date. All else in the file stays as it is. */
export function installHook(found: Survey, given: HookOptions): Installation {
  const { dialect, agent, file, ours, isOurs } = found;
  if (given.fallback === "terminal" && dialect.runsWithoutDecision) {
    throw new Error(
      `${dialect.title} may run a tool that gets no decision, so its hook always denies. Leave --fallback out`,
    );
  }
  const text = !agent.allowsBom && file.text.startsWith(BOM) ? file.text.slice(BOM.length) : file.text;
  refuseUnfit(found, text);
  const hook = merged(found, given);
  if (given.server !== undefined || given.tokenFile !== undefined) checkRecordedServer(hook, ours[0]?.options, given);

  const command = writeCommand(dialect, hook);
  const wanted = dialect.events.map((event) => ({
    event: event.name,
    command,
    timeoutMs: timeLimitOf(event, hook.options),
    statusMessage: event.statusMessage,
  }));
  const content = structuredClone(file.content);
  agent.setHooks(content, wanted, isOurs);
  const changed = text !== file.text || !isDeepStrictEqual(content, file.content);
  if (changed) saveSettings({ path: file.path, text, content });

  const variables = { ...hook.variables, ...(hook.variables.COUNTERSIGN_TOKEN && { COUNTERSIGN_TOKEN: MASK }) };
  const shown = writeCommand(dialect, { ...hook, variables });
  return { ...hook, path: file.path, command: shown, changed, wasInstalled: ours.length > 0 };
}

/** Removes our entries, and nothing else. Returns whether there were any. */
export function uninstallHook({ agent, file, ours, isOurs }: Survey): boolean {
  if (ours.length === 0) return false;
  const content = structuredClone(file.content);
  agent.setHooks(content, [], isOurs);
  saveSettings({ ...file, content });
  return true;
}
