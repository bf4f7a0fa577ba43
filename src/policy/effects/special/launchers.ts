import { readShellCall } from "../../shell/shells.ts";
import type { Arguments } from "../apply-row.ts";
import { type Call, show } from "../call.ts";
import { useScript, useShellText } from "../roles.ts";
import { ANY, isKnown, known, listOf, type Value } from "../values.ts";

export function judgeShell(call: Call, args: Value[]): void {
  const texts = args.map(({ text }) => text);
  if (texts.length === 2 && texts[0] === "-n" && args[1] && /^[\w./]/.test(args[1].text)) {
    call.add("read", "-n");
    call.usePath("read", args[1]);
    return;
  }
  const words = texts.map((value) => ({ value, literal: isKnown(value) }));
  const shell = readShellCall(words, true);
  const at = "word" in shell ? words.indexOf(shell.word) : texts.findIndex((text) => /^-\w*c$/.test(text)) + 1;
  const word = args[at];
  if (shell.interactive) call.addHidden("-i");
  if (shell.runs === "nothing") call.add("read");
  else if (shell.runs === "script" && word) useScript(call, word);
  else if (shell.runs === "text" && word) useShellText(call, word, args.slice(at + 2));
  else {
    call.addInline(args.map(show).join(" "));
    // What can be read of it still counts, for its grave effects and the two lists.
    const text = shell.runs === "input" ? call.input : at > 0 ? word?.text : undefined;
    if (text) useShellText(call, { text, shown: "" });
  }
}

export function judgeXargs(call: Call, { given, operands }: Arguments): void {
  const flag = given.find(({ name }) => /^(-[IJi]|--replace)$/.test(name));
  const placeholder = flag && (flag.values[0]?.text ?? "{}");
  const has = (pattern: RegExp): boolean => given.some(({ name }) => pattern.test(name));
  const { input = ANY } = call;
  // xargs reads quotes and backslashes in its input, and these flags change how it is split or where it comes from.
  const differs =
    /['"\\]/.test(input) || has(/^(-a|--arg-file)$/) || (/\s/.test(input) && (flag || has(/^(-[0dnL]|--)/)));
  const text = differs ? ANY : input;
  const items = isKnown(text)
    ? listOf(text).map(known)
    : [text, text].map((each) => ({ text: each, shown: "…", splits: each.includes(ANY) }));
  const command = operands.length > 0 ? operands : [known("echo")];
  if (call.part.causes.some(({ effect }) => effect === "unknown")) call.part.grantable = false;
  if (placeholder !== undefined && (placeholder === "" || !isKnown(placeholder))) call.addHidden(flag?.name);
  const words = placeholder
    ? command.map((word) => ({ ...word, text: word.text.replaceAll(placeholder, () => text) }))
    : [...command, ...items];
  call.reader.readArgv(words, call.scope);
}
