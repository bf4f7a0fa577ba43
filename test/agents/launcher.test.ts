import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { OR_ON_PATH, stableNode } from "../../src/agents/hooks/launcher.ts";
import { startHost } from "./desk.ts";

const BREW = "brew/Cellar/node@24/24.1.0";
const FNM = "fnm/node-versions/v24.1.0/installation";
const MISE = "mise/installs/node/24.1.0";
const NVM = "nvm/versions/node/v24.1.0";

test.each([
  ["Homebrew", BREW, { "brew/bin/node": `${BREW}/bin/node` }, "brew/bin", "brew/bin/node"],
  ["Homebrew, not linked", BREW, { "brew/opt/node@24": BREW }, `${BREW}/bin`, "brew/opt/node@24/bin/node"],
  [
    "fnm",
    FNM,
    { "fnm/aliases/default": FNM, "fnm_multishells/7": FNM },
    "fnm_multishells/7/bin",
    "fnm/aliases/default/bin/node",
  ],
  [
    "fnm, with another default",
    FNM,
    { "fnm/aliases/default": "old", "fnm_multishells/7": FNM },
    "fnm_multishells/7/bin",
    undefined,
  ],
  ["mise", MISE, { "mise/installs/node/24": MISE }, `${MISE}/bin`, "mise/installs/node/24/bin/node"],
  ["nvm with its link", NVM, { "nvm/current": NVM }, `${NVM}/bin`, "nvm/current/bin/node"],
  ["nvm", NVM, {}, `${NVM}/bin`, undefined],
  ["Volta", "volta/tools/image/node/24.1.0", { "volta/bin/node": "old/bin/node" }, "volta/bin", undefined],
  ["a system package, with an older Node on PATH", "usr", {}, "old/bin", "usr/bin/node"],
])("the stable path under %s", (_, version, links, onPath, stable) => {
  const { at, program } = startHost();
  const [node] = [program(`${version}/bin/node`), program("old/bin/node")];
  for (const [link, target] of Object.entries(links)) {
    mkdirSync(dirname(at(link)), { recursive: true });
    symlinkSync(at(target), at(link));
  }
  expect(stableNode(node, at(onPath))).toBe(stable && at(stable));
});

test("with no stable path, PATH stands in for whichever of the two has gone", () => {
  const { at, program, write } = startHost();
  for (const path of ["v1/node", "bin/node", "bin/countersign"]) program(path, `echo ${path} "$@"`);
  const words = [at("v1/node"), write("v1/bin.js", ""), "hook"];
  const run = () =>
    execFileSync("/bin/sh", ["-c", OR_ON_PATH, ...words], { env: { PATH: at("bin") }, encoding: "utf8" });
  expect(run()).toBe(`v1/node ${words[1]} hook\n`);
  rmSync(words[0]);
  expect(run()).toBe(`bin/node ${words[1]} hook\n`);
  rmSync(words[1]);
  expect(run()).toBe("bin/countersign hook\n");
});
