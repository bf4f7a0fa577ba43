import { homedir } from "node:os";
import { join } from "node:path";
import type { Dialect } from "./dialect.ts";
import { permissionRequest } from "./permission-request.ts";

export const codex: Dialect = {
  ...permissionRequest,
  name: "codex",
  title: "Codex",

  // Codex reports its session's folder, and lets the model pick another for each command.
  readEvent: (event) => ({ ...permissionRequest.readEvent(event), cwdUncertain: true }),

  openTranscript: async () => (await import("./codex-transcript.ts")).rolloutReader(),

  settingsPath: () => join(process.env.CODEX_HOME || join(homedir(), ".codex"), "hooks.json"),
  afterInstall: "Codex skips a new or changed hook until you trust it: type /hooks in Codex.",
};
