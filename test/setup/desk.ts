import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import JSON5 from "json5";
import { expect, onTestFinished } from "vitest";
import { spawnCli } from "../process.ts";
import { scratchFolder } from "../rig.ts";

export async function started(start, options?) {
  const fake = await start(options);
  onTestFinished(() => fake.close());
  return fake;
}

/** The flags that give `init` this bot. */
export const flagsFor = (fake, bot) => [
  ...["--channel", fake.adapter.name],
  ...Object.entries(bot.config).flatMap(([key, value]) => [
    "--set",
    `${key}=${typeof value === "string" ? value : JSON.stringify(value)}`,
  ]),
];

/** An empty state folder, in which `init` runs with no terminal. */
export function desk() {
  const stateDir = scratchFolder();
  const path = join(stateDir, "config.json5");
  const read = (name) => readFileSync(join(stateDir, name), "utf8");

  function start(args, options: { env?: object } = {}) {
    const run = spawnCli(["init", "--port", "0", ...args], {
      stateDir,
      ...options,
      // It looks for agents, and must find none of this machine's.
      env: { PATH: join(stateDir, "bin"), ...options.env },
    });
    run.child.stdin.end();
    return Object.assign(run, {
      /** Waits for the pattern in what it prints, and gives the match. */
      async printed(pattern) {
        await expect.poll(() => run.stdout + run.stderr, { timeout: 50_000 }).toMatch(pattern);
        return pattern.exec(run.stdout + run.stderr)[0];
      },
    });
  }

  return {
    stateDir,
    path,
    read,
    start,
    init: (args, options?) => start(args, options).ended,
    isSaved: () => existsSync(path),
    config: () => JSON5.parse(read("config.json5")),
    write(name, content) {
      writeFileSync(join(stateDir, name), typeof content === "string" ? content : JSON.stringify(content), {
        mode: 0o600,
      });
      return join(stateDir, name);
    },
  };
}
