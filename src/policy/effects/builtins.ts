// The builtins that change the shell itself. Those that act as programs do are rows of the table.

import { resolve } from "node:path";
import { actsAsProgram } from "../shell/builtins.ts";
import { literal } from "../shell/words.ts";
import { type Call, show } from "./call.ts";
import { useScript } from "./roles.ts";
import { after, type Outcome, type Scope, UNKNOWN_VALUE, unchanged, withArguments, withFolders } from "./scope.ts";
import { ANY, FOUND, isKnown, isNumeric, known, mayBeFlag, NUMBER, replaceMarks, type Value } from "./values.ts";
import { assign } from "./variables.ts";

const HARMLESS_OPTION = /^([-+][euxvo]+|pipefail|errexit|nounset|xtrace)$/;

function changeFolder(call: Call, args: Value[], scope: Scope): Outcome {
  const { places, env } = call.reader;
  const operands = args.filter(({ text }) => text !== "--" && text !== "-L");
  const { text } = operands[0] ?? known(places.home);
  const searched = (env?.CDPATH || call.scope.variables.has("CDPATH")) && !/^\.{0,2}(\/|$)/.test(text);
  const unsure = operands.length > 1 || /^[-+]/.test(text) || text.includes(FOUND) || searched;
  const folders = scope.folders.flatMap((folder) => {
    const real = unsure ? undefined : places.locate(text, folder);
    if (real === undefined) return [ANY];
    // After a link, `..` leads to the link's parent or to the real one, depending on the shell's options.
    const spelt = resolve(folder, text);
    return places.locate(spelt, "/") === real ? [spelt] : [spelt, real];
  });
  const certain = folders.every((folder) => places.disk.isSurelyFolder(places.locate(folder, ANY) ?? ANY));
  return { ok: withFolders(scope, folders), failed: certain ? { ...scope, unreachable: true } : scope };
}

function declare(call: Call, name: string, args: Value[], scope: Scope): Scope {
  if (args.every(({ text }) => text.startsWith("-"))) call.add("secret");
  const exported = name === "export" || args.some(({ text }) => /^-\w*x/.test(text));
  return args.reduce((before, arg) => {
    if (arg.text.startsWith("-")) {
      if (arg.text === "-p") call.add("secret", arg.text);
      else if (!/^-[xra]+$/.test(arg.text)) call.addHidden(arg.text);
      return before;
    }
    const [variable = "", ...rest] = arg.text.split("=");
    const value =
      rest.length > 0 ? { ...arg, text: rest.join("=") } : name === "export" && before.variables.get(variable);
    // A variable that cannot be set again would keep this value, whatever is assigned later.
    const fixed = name === "readonly" || args.some(({ text }) => /^-\w*r/.test(text));
    if (fixed) call.add("unknown", variable);
    // Outside a function, bash refuses `local`.
    const sure = name !== "local" || scope.inFunction;
    return assign(call, before, variable, (sure && value) || UNKNOWN_VALUE, exported);
  }, scope);
}

function readLine(call: Call, args: Value[], scope: Scope): Scope {
  const names = args.filter(({ text }, at) => !/^-[rd]+$/.test(text) && !/^-r?d$/.test(args[at - 1]?.text ?? ""));
  const { input = ANY } = call;
  const whole = names.length === 1 && !isKnown(input) && !/\s/.test(input) && !call.scope.variables.get("IFS")?.text;
  const value = whole ? { text: input, shown: "…" } : UNKNOWN_VALUE;
  return names.reduce((before, { text }) => assign(call, before, text, value), scope);
}

/** In zsh, a number that `printf` is given is arithmetic. */
function onlyPrints(args: Value[]): boolean {
  const words = args.map(({ text }) => literal(replaceMarks(text.replaceAll(NUMBER, "1"), "x")));
  return args[0] !== undefined && !args[0].text.includes(ANY) && actsAsProgram("printf", words);
}

/** `-v` names a variable, and a subscript in that name is arithmetic. */
const onlyTests = (args: Value[]): boolean =>
  args.every(({ text, splits }, at) => {
    const next = args[at + 1]?.text ?? "";
    const namesVariable = /^-[vRt]$/.test(text) ? !/^\w+$/.test(next) : text.includes(ANY) && next.includes(ANY);
    return !splits && !namesVariable && !/\$\(|`/.test(text);
  });

/** Undefined if the words are not such a builtin. `scope` lacks the assignments that stand before the command. */
export function readBuiltin(call: Call, words: Value[], scope: Scope, jumps: Scope[]): Outcome | undefined {
  const [{ text: name } = known(""), ...args] = words;
  const { reader } = call;
  const texts = args.map(({ text }) => text);
  switch (name) {
    case "cd":
    case "chdir":
      return changeFolder(call, args, scope);
    case "pushd":
    case "popd":
      return changeFolder(call, name === "pushd" && args.length > 0 ? args : [UNKNOWN_VALUE], scope);
    case "builtin":
    case "command":
    case "noglob":
    case "time": {
      // In zsh, `command cd` starts a program, which leaves the shell where it is.
      const inner = reader.nested(() =>
        readBuiltin(call, args.slice(texts[0] === "--" || texts[0] === "-p" ? 1 : 0), scope, jumps),
      );
      return inner && unchanged(after({ ok: after(inner), failed: scope }));
    }
    case "exit":
      if (args.length > 1 || !texts.every(isNumeric)) call.addHidden(args.map(show).join(" "));
      return unchanged({ ...scope, unreachable: true });
    case "break":
    case "continue":
    case "return":
    case "shift":
      if (!texts.every(isNumeric)) call.addHidden(args.map(show).join(" "));
      if (name !== "shift") jumps.push(scope);
      return unchanged(name === "shift" ? withArguments(scope, []) : scope);
    case "export":
    case "local":
    case "declare":
    case "typeset":
    case "readonly":
      return unchanged(declare(call, name, args, scope));
    case "unset":
      return unchanged(
        texts.reduce((before, text) => (text === "-v" ? before : assign(call, before, text, UNKNOWN_VALUE)), scope),
      );
    case "read":
      return unchanged(readLine(call, args, scope));
    case "set":
      if (args.length === 0) call.add("secret");
      for (const arg of args) if (!HARMLESS_OPTION.test(arg.text)) call.addHidden(show(arg));
      return unchanged(scope);
    case "test":
    case "[":
      if (!onlyTests(args)) call.addHidden(args.map(show).join(" "));
      return unchanged(scope);
    case "printf":
      if (!onlyPrints(args)) call.addHidden(args.map(show).join(" "));
      return undefined;
    case "eval":
      call.addInline();
      return reader.readScript(replaceMarks(texts.join(" "), "${_}"), call.scope);
    case "trap":
      // It runs later, when the folder may be another.
      if (args[0] && (mayBeFlag(args[0]) || args[0].text.includes(ANY))) call.addInline();
      else if (/^(EXIT|INT|TERM|HUP|0| )+$/.test(texts.slice(1).join(" ")) && texts[0] !== "-")
        reader.readScript(replaceMarks(texts[0] ?? "", "0"), { ...withFolders(scope, [ANY]), variables: new Map() });
      else call.addHidden(texts.slice(1).join(" "));
      return unchanged(scope);
    case "source":
    case ".":
      call.part.name = "source";
      useScript(call, args[0] ?? UNKNOWN_VALUE);
      return unchanged({ ...scope, variables: new Map() });
    default:
      return undefined;
  }
}
