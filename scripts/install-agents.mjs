#!/usr/bin/env node
// Installs the coding agents that the tests run, each at the version that the docs say was tried.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";

const PACKAGES = {
  claude: "@anthropic-ai/claude-code@2.1.358",
  codex: "@openai/codex@0.177.3",
  gemini: "@google/gemini-cli@0.72.0",
  copilot: "@github/copilot@1.0.102",
  opencode: "opencode-ai@1.19.5",
};
const USAGE = `Usage: scripts/install-agents.mjs [--where]

Installs these under ~/.cache/countersign-agents, unless they are there:
${Object.values(PACKAGES).join("\n")}

--where installs nothing, and prints the paths of the installed programs as JSON.`;

const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "countersign-agents");
const rootOf = (program) => join(cache, `${program}-${PACKAGES[program].split("@").at(-1)}`);
const markerOf = (program) => join(rootOf(program), "installed");
const isInstalled = (program) => existsSync(markerOf(program));

function install(program) {
  mkdirSync(rootOf(program), { recursive: true });
  execFileSync("npm", ["install", "--prefix", rootOf(program), "--no-audit", "--no-fund", PACKAGES[program]], {
    stdio: [0, 2, 2],
  });
  writeFileSync(markerOf(program), "");
}

const { values } = parseArgs({ options: { where: { type: "boolean" }, help: { type: "boolean" } } });
const programs = Object.keys(PACKAGES);

if (values.help) {
  console.log(USAGE);
} else if (values.where) {
  const paths = programs.filter(isInstalled).map((name) => [name, join(rootOf(name), "node_modules/.bin", name)]);
  console.log(JSON.stringify(Object.fromEntries(paths)));
} else {
  for (const program of programs) if (!isInstalled(program)) install(program);
}
