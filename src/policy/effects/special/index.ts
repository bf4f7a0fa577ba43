// The few programs whose arguments are a language of their own, which a row cannot describe.

import { isPosixShell } from "../../shell/shells.ts";
import type { Applied } from "../apply-row.ts";
import type { Call } from "../call.ts";
import { isSecretVariable } from "../sensitive.ts";
import { isKnown, known, type Value } from "../values.ts";
import { judgeCopy } from "./copy.ts";
import { judgeFind } from "./find.ts";
import { judgeCheckout } from "./git.ts";
import { judgeShell, judgeXargs } from "./launchers.ts";
import { judgeAwk, judgeJq, judgeSed, judgeYq } from "./scripts.ts";

/** Judges a program that has no row. False if it is not one of these. */
export function insteadOfRow(call: Call, name: string, args: Value[]): boolean {
  if (name === "find" || name === "gfind") judgeFind(call, args);
  else if (isPosixShell(name)) judgeShell(call, args);
  else return false;
  return true;
}

/** Judges what a program's row has left as text. */
export function afterRow(call: Call, name: string, args: Applied): void {
  if (args.informs) return;
  const has = (pattern: RegExp): boolean => args.given.some((flag) => pattern.test(flag.name));
  if (/^g?sed$/.test(name)) judgeSed(call, args);
  else if (/^[gmn]?awk$/.test(name)) judgeAwk(call, args);
  else if (/^(jq|gojq)$/.test(name)) judgeJq(call, args);
  else if (name === "yq") judgeYq(call, args);
  else if (call.part.name === "git checkout") judgeCheckout(call, args);
  else if (/^(cp|mv|ln)$/.test(name)) judgeCopy(call, name, args);
  else if (name === "xargs") judgeXargs(call, args);
  else if (name === "printenv") {
    for (const { text, shown } of args.operands)
      if (!isKnown(text) || isSecretVariable(text)) call.add("secret", shown);
  } else if (/^(rg|ag|[efg]?grep)$/.test(name)) {
    // With no path, a search reads the folder that it is in.
    const recursive = !name.endsWith("grep") || has(/^(-[rR]|--(dereference-)?recursive)$/);
    if (recursive && args.operands.length <= 1 && !has(/^--files$/)) call.usePath("read", known("."));
  } else if (name === "rm") {
    // Other programs keep their files there too.
    const sweeps = args.operands.find(
      ({ text, shown }) =>
        /(^|\/)\*$/.test(shown) &&
        call.locate(`${text.replace(/[^/]*$/, "")}.`).some((path) => path && call.reader.places.isTemporaryRoot(path)),
    );
    if (sweeps) call.add("destroy", sweeps.shown);
  }
}
