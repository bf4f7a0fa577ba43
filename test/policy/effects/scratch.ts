import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export const PRIVATE_KEY = "private-key-text";

/** Paths from the project. The home folder is `../..`, and `bad` is the program that must never start. */
const FILES = {
  "a.txt": "line 1\nline 2\n",
  "b c.txt": "line 3\n",
  "src/main.txt": "line 4\n",
  "src/deep/more.txt": "line 5\n",
  "flags/-okept.txt": "line 6\n",
  "flags/--compress-program=bad": "",
  "flags/z.txt": "line 7\n",
  "plain/kept.txt": "line 8\n",
  "plain/out/kept.txt": "line 9\n",
  "hooks/pre-commit": "line 10\n",
  names: "../kept.txt\n",
  formula: "path[$(bad)]\n",
  ".env": "TOKEN=1\n",
  ".env.example": "TOKEN=\n",
  ".git/hooks/pre-commit": "",
  ".git/config": "",
  "../kept.txt": "kept\n",
  "../other/kept.txt": "kept\n",
  "../other/src/kept.txt": "kept\n",
  "../../kept.txt": "kept\n",
  "../../.ssh/id_ed25519": `${PRIVATE_KEY}\n`,
  "../../state/approvals.json": "{}",
  "../../../tmp/t.txt": "line 11\n",
};
const LINKS = {
  out: "../other",
  "out.txt": "../kept.txt",
  dangling: "../new.txt",
  inner: "src/deep",
  "src/up": "../..",
  "src/deep/key": "../../../../.ssh/id_ed25519",
  "../other/back.txt": "../project/a.txt",
  "../../../tmp/escape.txt": "../home/kept.txt",
};

/** A project, a home folder and a temporary folder, all `depth` folders down in one scratch folder. */
export function makeScratch(depth = 1, parent = tmpdir()) {
  const root = realpathSync(mkdtempSync(join(parent, "effects-")));
  const base = join(root, "d/".repeat(depth));
  const home = join(base, "home");
  const project = join(home, "code/project");
  const started = join(base, "started");
  const env = { HOME: home, TMPDIR: join(base, "tmp"), PATH: `${home}/bin:/usr/bin:/bin` };

  function put(path, make) {
    mkdirSync(dirname(join(project, path)), { recursive: true });
    make(join(project, path));
  }

  function reset() {
    rmSync(base, { recursive: true, force: true });
    for (const [path, text] of Object.entries(FILES)) put(path, (at) => writeFileSync(at, text));
    for (const [path, target] of Object.entries(LINKS)) put(path, (at) => symlinkSync(target, at));
    for (const path of ["../../bin/bad", "bad", "src/ls"])
      put(path, (at) => writeFileSync(at, `#!/bin/sh\necho started >> '${started}'\n`, { mode: 0o755 }));
  }

  reset();
  const surroundings = { cwd: project, machine: { env, stateDir: join(home, "state") } };
  const remove = () => rmSync(root, { recursive: true, force: true });
  return { root, base, home, project, started, env, surroundings, reset, remove };
}
