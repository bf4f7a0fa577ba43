import { isObject, listOf, must, objectOf, recordOf } from "../../base/shape.ts";
import type { AgentSettings, HookEntry, IsOurs } from "./settings.ts";

// The layout that several agents share: { hooks: { EVENT: [{ matcher, hooks: [{ type, command, timeout }] }] } }

type Handler = Record<string, unknown>;
type Group = { matcher?: unknown; hooks?: unknown };
type Settings = { hooks?: Record<string, unknown> };

/** A command hook, and where it stands. */
export interface Placed {
  event: string;
  groups: Group[];
  group: Group;
  handlers: Handler[];
  handler: Handler;
  command: string;
}

export function placedIn({ hooks = {} }: Settings): Placed[] {
  return Object.entries(hooks).flatMap(([event, groups]) =>
    (Array.isArray(groups) ? groups : []).flatMap((group: Group) => {
      const handlers: Handler[] = isObject(group) && Array.isArray(group.hooks) ? group.hooks : [];
      return handlers.flatMap((handler) =>
        isObject(handler) && typeof handler.command === "string"
          ? { event, groups: groups as Group[], group, handlers, handler, command: handler.command }
          : [],
      );
    }),
  );
}

const isEmpty = ({ hooks }: Group): boolean => Array.isArray(hooks) && hooks.length === 0;

/** Takes out the handler, and whatever held nothing else. */
function remove(
  settings: Settings,
  { event, groups, group, handlers, handler }: Placed,
  keepsPositions: boolean,
): void {
  handlers.splice(handlers.indexOf(handler), 1);
  const holdsPosition = keepsPositions && group !== groups.at(-1);
  if (isEmpty(group) && !holdsPosition) groups.splice(groups.indexOf(group), 1);
  if (groups.length === 0) delete settings.hooks?.[event];
  if (Object.keys(settings.hooks ?? {}).length === 0) delete settings.hooks;
}

function add(settings: Settings, { event, matcher }: HookEntry, handler: Handler): void {
  settings.hooks ??= {};
  settings.hooks[event] ??= [];
  const groups = settings.hooks[event] as Group[];
  const vacant = groups.find((group) => isEmpty(group) && group.matcher === matcher);
  if (vacant) vacant.hooks = [handler];
  else groups.push({ ...(matcher && { matcher }), hooks: [handler] });
}

const open = { open: true };
/** A slip in one of the user's own hooks can make the agent ignore the file, and ours with it. */
const handlerFields = {
  type: must('a lower-case word, such as "command"', (value) => typeof value === "string" && /^[a-z_]+$/.test(value)),
  timeout: must("a number, without quotes", (value) => value === null || typeof value === "number"),
};
const groupList = listOf(objectOf({ hooks: listOf(objectOf(handlerFields, open)) }, open));
/** An event's name starts with a capital. An agent may keep switches beside the events. */
const events = recordOf((value, path) => (/^[A-Z]/.test(String(path.at(-1))) ? groupList(value, path) : []));

/**
 * `unitMs` is the unit of `timeout`: 1000 if the agent counts seconds. With `keepsPositions`, a group that is emptied
 * stays if others follow it.
 */
export function hookGroups(
  unitMs: number,
  { keepsPositions = false }: { keepsPositions?: boolean } = {},
): Pick<AgentSettings, "shape" | "hooksIn" | "setHooks"> {
  return {
    shape: objectOf({ hooks: events }, open),

    hooksIn: (settings: Settings): HookEntry[] =>
      placedIn(settings).map(({ event, group: { matcher }, handler: { timeout }, command }) => ({
        event,
        command,
        ...(typeof matcher === "string" && { matcher }),
        ...(typeof timeout === "number" && { timeoutMs: timeout * unitMs }),
      })),

    setHooks(settings: Settings, wanted: HookEntry[], isOurs: IsOurs): void {
      const ours = placedIn(settings).filter(({ command }) => isOurs(command));
      const spare = new Set(ours);
      for (const entry of wanted) {
        const { command, timeoutMs, statusMessage } = entry;
        const timeout = timeoutMs && Math.ceil(timeoutMs / unitMs);
        const handler = {
          type: "command",
          command,
          ...(timeout && { timeout }),
          ...(statusMessage && { statusMessage }),
        };
        // An entry that is there keeps its place, and any matcher that the user gave it. A copy would ask twice.
        const byMatcher = Map.groupBy(
          ours.filter(({ event }) => event === entry.event),
          ({ group }) => group.matcher || "*",
        );
        for (const [first] of byMatcher.values()) {
          Object.assign((first as Placed).handler, handler);
          spare.delete(first as Placed);
        }
        if (byMatcher.size === 0) add(settings, entry, handler);
      }
      for (const each of [...spare].reverse()) remove(settings, each, keepsPositions);
    },
  };
}
