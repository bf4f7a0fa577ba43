// What follows from the role that a row gives to a word.

import { parse } from "node:path";
import { type Call, show } from "./call.ts";
import type { Role } from "./row.ts";
import { withArguments } from "./scope.ts";
import { effectOfName } from "./table/common.ts";
import { ANY, isKnown, replaceMarks, type Value } from "./values.ts";

/** A file's name counts as a task's does: `deploy.sh` publishes. */
export function judgeScriptName(call: Call, path: string): void {
  call.add(effectOfName(parse(path).name) ?? "none");
}

/** A script of the project is `run`. The part is named with it, so that a grant covers that script alone. */
export function useScript(call: Call, script: Value): void {
  const { places } = call.reader;
  const paths = call.locate(script.text);
  if (script.text === "-" || /^\/(dev\/(stdin|fd)|proc)\b/.test(script.text)) {
    call.addInline(script.shown);
    return;
  }
  call.part.name += ` ${paths[0] && isKnown(paths[0]) ? places.nameOf(paths[0]) : show(script)}`;
  call.usePath("read", script);
  judgeScriptName(call, script.text);
  for (const path of paths) {
    if (!path || !isKnown(path) || places.zoneOf(path) === "temporary") call.addHidden();
    else call.add(places.zoneOf(path) === "project" ? "run" : "unknown");
    // A script that the same command writes is inline code by another route.
    if (path && places.disk.authored.includes(path)) call.addInline();
  }
}

/** Reads text that another shell runs. That shell knows only the exported variables. */
export function useShellText(call: Call, { text, shown }: Value, args: Value[] = []): void {
  const { scope, reader } = call;
  if (!isKnown(text)) call.addInline(shown);
  const variables = new Map([...scope.variables].filter(([name]) => scope.exported.has(name)));
  const inner = withArguments({ ...scope, variables, functions: new Map(), inFunction: false }, args);
  if (text !== ANY) reader.readScript(replaceMarks(text, "${_}"), inner);
}

/** Reads a command that runs on another machine. Only its grave effects are kept, and its words for the two lists. */
export function useRemote(call: Call, words: Value[]): void {
  const { reader } = call;
  const first = reader.parts.length;
  const scope = { ...call.scope, folders: [ANY] };
  if (words.length === 1 && words[0]) useShellText(Object.assign(Object.create(call), { scope }), words[0]);
  else reader.readArgv(words, scope);
  for (const part of reader.parts.slice(first))
    part.causes = part.causes.filter(({ effect }) => /^(publish|destroy|secret)$/.test(effect));
}

/** `words` is one word, or for a role that takes the rest of the command, all of them. */
export function useRole(call: Call, role: Role, words: Value[], flag = ""): void {
  const [word] = words;
  if (!word || role === "text") return;
  if (role === "folder") call.moveTo(word);
  else if (role === "script") useScript(call, word);
  else if (role === "code") call.addInline(flag);
  else if (role === "shell") useShellText(call, word);
  else if (role === "remote") useRemote(call, words);
  else if (role === "command" || role === "package")
    call.output = call.reader.readArgv(words, call.scope, call.input, role);
  // A glob such as `-g '!.env'` leaves files out.
  else if (/^(-g|--i?glob)$/.test(flag) && word.text.startsWith("!")) return;
  else if (word.text !== "-" || role === "delete") {
    const sent = role === "read" ? /^(?:[^=@]*=)?[@<]([^;]+)/.exec(word.text)?.[1] : undefined;
    for (const path of sent ? [word, { ...word, text: sent }] : [word])
      call.usePath(role, path, `${call.part.name} ${flag}`.trim());
  }
}
