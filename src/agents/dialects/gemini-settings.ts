import { homedir } from "node:os";
import { join } from "node:path";
import { hookGroups, placedIn } from "./hook-groups.ts";
import type { AgentSettings, HookEntry, Remark } from "./settings.ts";

type Settings = { hooks?: Record<string, unknown>; hooksConfig?: { enabled?: unknown; disabled?: unknown } };

/** Gemini shows this while the hook runs, and `/hooks` takes it. */
const NAME = "countersign";
/** Gemini runs the tool if its hook crashes or is killed. Exit code 2 with a reason stops it. */
const OR_DENY = " || { echo 'The Countersign hook failed, so this did not run. Run countersign doctor.' >&2; exit 2; }";

const groups = hookGroups(1);
const bare = (command: string): string => (command.endsWith(OR_DENY) ? command.slice(0, -OR_DENY.length) : command);
const guarded = (entry: HookEntry): HookEntry =>
  entry.event === "BeforeTool" ? { ...entry, command: entry.command + OR_DENY } : entry;

const problem = (text: string, fix: string): Remark => ({ level: "problem", text, fix });

export const settings: AgentSettings = {
  program: "gemini",
  path: () => join(process.env.GEMINI_CLI_HOME || homedir(), ".gemini", "settings.json"),
  shape: groups.shape,
  allowsComments: true,
  defaultTimeoutMs: 60_000,

  hooksIn: (content) => groups.hooksIn(content).map((entry) => ({ ...entry, command: bare(entry.command) })),

  setHooks(content, wanted, isOurs) {
    groups.setHooks(content, wanted.map(guarded), (command) => isOurs(bare(command)));
    for (const { command, handler } of placedIn(content)) if (isOurs(bare(command))) handler.name ??= NAME;
  },

  afterInstall:
    "Gemini CLI still shows its own dialog after an allow. To answer only in chat, start it with --approval-mode yolo.\n" +
    "It runs hooks only in a folder that you have told it to trust.",

  inspect({ settings: content, isOurs }) {
    const { enabled, disabled } = (content as Settings).hooksConfig ?? {};
    if (enabled === false) return [problem("hooksConfig.enabled is false, so the hook never runs", "remove that key")];
    const remarks: Remark[] = [{ level: "ok", text: "it runs the hook in every mode, but only in a trusted folder" }];
    for (const { event, command, handler } of placedIn(content).filter((each) => isOurs(bare(each.command)))) {
      if (Array.isArray(disabled) && disabled.includes(handler.name || command))
        return [problem("hooksConfig.disabled lists the hook, so it never runs", "take it off that list")];
      if (event === "BeforeTool" && command === bare(command))
        remarks.push(problem("the tool would run if the hook crashed", "run countersign hook install gemini"));
    }
    return remarks;
  },
};
