import { isObject, objectOf } from "../../base/shape.ts";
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

/** Takes out the handler, and whatever held nothing else. */
function remove(settings: Settings, { event, groups, group, handlers, handler }: Placed): void {
  handlers.splice(handlers.indexOf(handler), 1);
  if (handlers.length === 0) groups.splice(groups.indexOf(group), 1);
  if (groups.length === 0) delete settings.hooks?.[event];
  if (Object.keys(settings.hooks ?? {}).length === 0) delete settings.hooks;
}

/** `unitMs` is the unit of `timeout`: 1000 if the agent counts seconds. */
export function hookGroups(unitMs: number): Pick<AgentSettings, "shape" | "hooksIn" | "setHooks"> {
  return {
    shape: objectOf({ hooks: objectOf({}, { open: true }) }, { open: true }),

    hooksIn: (settings: Settings): HookEntry[] =>
      placedIn(settings).map(({ event, group: { matcher }, handler: { timeout }, command }) => ({
        event,
        command,
        ...(typeof matcher === "string" && { matcher }),
        ...(typeof timeout === "number" && { timeoutMs: timeout * unitMs }),
      })),

    setHooks(settings: Settings, wanted: HookEntry[], isOurs: IsOurs): void {
      const ours = placedIn(settings).filter(({ command }) => isOurs(command));
      for (const { event, matcher, command, timeoutMs } of wanted) {
        const handler = { type: "command", command, ...(timeoutMs && { timeout: Math.ceil(timeoutMs / unitMs) }) };
        // An entry that is there keeps its place, and any matcher that the user gave it.
        const installed = ours.filter((each) => each.event === event);
        for (const each of installed) Object.assign(each.handler, handler);
        if (installed.length > 0) continue;
        settings.hooks ??= {};
        settings.hooks[event] ??= [];
        const groups = settings.hooks[event];
        if (!Array.isArray(groups)) throw new Error(`hooks.${event} must be a list`);
        groups.push({ ...(matcher && { matcher }), hooks: [handler] });
      }
      for (const each of ours) if (!wanted.some(({ event }) => event === each.event)) remove(settings, each);
    },
  };
}
