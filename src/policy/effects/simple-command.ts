import type * as Syntax from "unbash";
import { readBuiltin } from "./builtins.ts";
import { Call } from "./call.ts";
import { expandText, expandWord, matchGlobs } from "./expand.ts";
import { describe, readProgram } from "./program.ts";
import { redirect } from "./redirections.ts";
import { merge, type Outcome, type Scope, UNKNOWN_VALUE, unchanged, withVariable } from "./scope.ts";
import { ANY, type Value } from "./values.ts";
import { assign } from "./variables.ts";
import type { Context } from "./walk.ts";

type CallFunction = (node: Syntax.Function, args: Value[], scope: Scope) => Scope;

const SPECIAL_BUILTIN = /^(:|break|continue|export|readonly|return|set|shift|trap|unset)$/;

function assignedValue({ value, index, append, text }: Syntax.Assignment, call: Call): Value {
  if (index && !/^\d+$/.test(index.text)) call.addHidden(text);
  if (value.type === "Word" && !index && !append) return expandText(value, call);
  const words = value.type === "Word" ? [value] : value.elements;
  if (words.some((word) => word.text.startsWith("["))) call.addHidden(text);
  return { ...UNKNOWN_VALUE, secret: words.map((word) => expandText(word, call).secret).find(Boolean) };
}

function argumentWords(word: Syntax.CommandArgument, call: Call): Value[] {
  if (word.type === "Word") return expandWord(word, call);
  const value = assignedValue(word, call);
  return [{ ...value, text: `${word.name}=${value.text}`, shown: word.text }];
}

/** Reads one command with its assignments and redirections. */
export function readSimpleCommand(
  node: Syntax.Command,
  scope: Scope,
  context: Context,
  callFunction: CallFunction,
): Outcome {
  const call = new Call(context.reader, scope, node.name?.value ?? "", context.input);
  const written = node.name ? [node.name, ...node.args].flatMap((word) => argumentWords(word, call)) : [];
  const words = matchGlobs(written, call);
  describe(call, written);
  redirect(node.redirects, call);

  const [first, ...args] = words;
  for (const each of node.prefix) {
    if (each.type !== "Assignment") continue;
    const value = assignedValue(each, call);
    call.scope = first ? withVariable(call.scope, each.name, value, true) : assign(call, call.scope, each.name, value);
    call.part.name ||= `${each.name}=`;
    // Before one of these, sh keeps an assignment, where bash and zsh drop it.
    if (SPECIAL_BUILTIN.test(first?.text ?? "")) call.addHidden(each.text);
  }
  call.part.name ||= "redirection";

  let outcome = first ? undefined : unchanged(call.scope);
  const defined = scope.functions.get(first?.text ?? ANY);
  const afterFunction = defined && callFunction(defined.node, args, call.scope);
  if (afterFunction && defined.certain) outcome = unchanged(merge(scope, afterFunction));
  outcome ??= readBuiltin(call, words, scope, context.jumps);
  if (outcome) call.finish();
  else {
    readProgram(call, words);
    outcome = unchanged(scope, call.output);
  }
  if (afterFunction) return unchanged([outcome.ok, outcome.failed].reduce(merge, afterFunction));
  if (node.redirects.every(({ operator }) => operator.startsWith("<<"))) return outcome;
  // If a redirection fails, the command does not run.
  const keepsOutput = node.redirects.every(
    (each) => each.type === "Redirect" && (each.descriptor ? each.target?.text === "/dev/null" : each.operator === "<"),
  );
  return { ok: outcome.ok, failed: merge(outcome.failed, scope), output: keepsOutput ? outcome.output : undefined };
}
