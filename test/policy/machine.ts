import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { parseApprovals } from "../../src/policy/approvals-file.ts";
import { effectivePolicy } from "../../src/policy/effective.ts";
import { requestedIn } from "../../src/policy/requested.ts";

/** A scratch folder with a home, a state folder, a working folder and folders for stand-in programs. */
export function makeMachine() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "countersign-")));
  const at = (...parts) => join(root, ...parts);
  for (const folder of ["home", "state", "work/sub", "bin", "early", "trusted"])
    mkdirSync(at(folder), { recursive: true });

  function write(path, content, mode = 0o644) {
    mkdirSync(dirname(at(path)), { recursive: true });
    writeFileSync(at(path), typeof content === "string" ? content : JSON.stringify(content, null, 2), { mode });
    return at(path);
  }

  return {
    at,
    write,
    program: (path, body = "") => write(path, `#!/bin/sh\n${body}\n`, 0o755),
    remove: () => rmSync(root, { recursive: true, force: true }),
  };
}

/** Both layers, through the same checks as their files. */
export function layersOf(config = {}, approvals = {}) {
  return {
    requested: requestedIn({ path: "config.json5", content: config }),
    host: parseApprovals(JSON.stringify({ version: 1, ...approvals }), "exec-approvals.json"),
  };
}

export function policyOf(exec = {}, allowlist = [], config = {}) {
  return effectivePolicy(layersOf({ tools: { exec }, ...config }, { agents: { main: { allowlist } } }), "main");
}
