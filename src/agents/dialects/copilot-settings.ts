import { homedir } from "node:os";
import { join } from "node:path";
import { isObject, listOf, objectOf } from "../../base/shape.ts";
import { copilot } from "./copilot.ts";
import type { AgentSettings, HookEntry, IsOurs } from "./settings.ts";

// The layout of a hooks file: { version: 1, hooks: { EVENT: [{ type, matcher, bash, timeoutSec }] } }

type Handler = Record<string, unknown>;
type Settings = { version?: unknown; disableAllHooks?: unknown; hooks?: Record<string, unknown> };

const open = { open: true };
const handlerLists = Object.fromEntries(copilot.events.map(({ name }) => [name, listOf(objectOf({}, open))]));

/** `command` is the spelling for any shell, and `bash` outranks it. */
const commandOf = (handler: unknown): string | undefined =>
  isObject(handler) ? [handler.bash, handler.command].find((text) => typeof text === "string") : undefined;

function listsIn({ hooks = {} }: Settings): [event: string, handlers: Handler[]][] {
  return Object.entries(hooks).filter((entry): entry is [string, Handler[]] => Array.isArray(entry[1]));
}

function entryOf(event: string, handler: Handler): HookEntry[] {
  const command = commandOf(handler);
  if (command === undefined) return [];
  const { matcher, timeout, timeoutSec = timeout } = handler;
  const timeoutMs = typeof timeoutSec === "number" ? timeoutSec * 1000 : undefined;
  return [{ event, command, ...(typeof matcher === "string" && { matcher }), ...(timeoutMs && { timeoutMs }) }];
}

function setHooks(content: Settings, wanted: HookEntry[], isOurs: IsOurs): void {
  const isOurHandler = (handler: Handler): boolean => isOurs(commandOf(handler) ?? "");
  content.version ??= 1;
  content.hooks ??= {};
  const { hooks } = content;
  const kept = new Set<Handler>();
  for (const { event, command, timeoutMs } of wanted) {
    hooks[event] ??= [];
    const handlers = hooks[event] as Handler[];
    // An entry that is there keeps its place, and any matcher that the user gave it. A copy would ask twice.
    if (!handlers.some(isOurHandler)) handlers.push({ type: "command", bash: command });
    for (const [first] of Map.groupBy(handlers.filter(isOurHandler), ({ matcher }) => matcher).values()) {
      const timeoutSec = timeoutMs && Math.ceil(timeoutMs / 1000);
      kept.add(Object.assign(first as Handler, { bash: command }, timeoutSec && { timeoutSec }));
    }
  }
  for (const [event, handlers] of listsIn(content)) {
    const left = handlers.filter((handler) => kept.has(handler) || !isOurHandler(handler));
    if (left.length > 0) hooks[event] = left;
    else if (handlers.length > 0) delete hooks[event];
  }
}

export const settings: AgentSettings = {
  program: "copilot",
  path: () => join(process.env.COPILOT_HOME || join(homedir(), ".copilot"), "hooks", "countersign.json"),
  shape: objectOf({ hooks: objectOf(handlerLists, open) }, open),
  defaultTimeoutMs: 30_000,

  hooksIn: (content) => listsIn(content).flatMap(([event, list]) => list.flatMap((each) => entryOf(event, each))),
  setHooks,

  afterInstall:
    "Copilot's own rules and dialog still apply to what passes; under --allow-all only its denials do. " +
    "What a person allows runs with no dialog, even if --deny-tool names it.",

  inspect({ settings: content }: { settings: Settings }) {
    if (content.disableAllHooks === true)
      return [
        { level: "problem", text: "disableAllHooks is set, so the hook never runs", fix: "remove disableAllHooks" },
      ];
    if (content.version !== 1)
      return [
        { level: "problem", text: "its hooks file is not of version 1, so it is ignored", fix: 'set "version": 1' },
      ];
    return [{ level: "ok", text: "it runs the hook in every mode, and shows no dialog for what a person allows" }];
  },
};
