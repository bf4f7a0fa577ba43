// Follows the shell's syntax, and keeps track of its folder and variables on every branch.

import type * as Syntax from "unbash";
import { forEachChild } from "unbash";
import { Call, type Reader } from "./call.ts";
import { expandText, expandWord, isPlainArithmetic, matchGlobs } from "./expand.ts";
import { redirect } from "./redirections.ts";
import {
  after,
  fingerprint,
  merge,
  type Outcome,
  type Scope,
  UNKNOWN_VALUE,
  unchanged,
  withArguments,
} from "./scope.ts";
import { readSimpleCommand } from "./simple-command.ts";
import { ANY, isNumeric, known, NUMBER, type Value } from "./values.ts";
import { assign } from "./variables.ts";

type Node = Syntax.PipelineNode | Syntax.AndOr | Syntax.CompoundList | Syntax.ParsedScript;

export interface Context {
  reader: Reader;
  /** What is known of the standard input. */
  input: string | undefined;
  /** Collects the scope at each `break`, `continue` and `return`. */
  jumps: Scope[];
}

const MAX_LOOP_ROUNDS = 10;

/** Judges words that belong to syntax and not to a command. They make a part only if they have an effect. */
function inSyntax<T>(name: string, scope: Scope, { reader, input }: Context, read: (call: Call) => T): T {
  const call = new Call(reader, scope, name, input);
  const result = read(call);
  if (call.part.causes.length > 0) call.finish();
  return result;
}

function sequence(statements: readonly Syntax.Statement[], scope: Scope, context: Context): Outcome {
  let outcome = unchanged(scope);
  for (const { command, background } of statements) {
    const before = after(outcome);
    const result = walk(command, before, context);
    outcome = background ? unchanged(before) : result;
  }
  return statements.length === 1 ? outcome : { ...outcome, output: undefined };
}

function chain({ commands, operators }: Syntax.AndOr, scope: Scope, context: Context): Outcome {
  let { ok, failed }: Outcome = { ok: scope, failed: { ...scope, unreachable: true } };
  for (const [at, command] of commands.entries()) {
    const or = operators[at - 1] === "||";
    const next = walk(command, or ? failed : ok, context);
    [ok, failed] = or ? [merge(ok, next.ok), next.failed] : [next.ok, merge(failed, next.failed)];
  }
  return { ok, failed };
}

function pipeline({ commands, prefixes, operators }: Syntax.Pipeline, scope: Scope, context: Context): Outcome {
  let last = unchanged(scope, context.input);
  for (const [at, command] of commands.entries())
    last = walk(command, scope, { ...context, input: operators[at - 1] === "|&" ? undefined : last.output });
  // zsh runs the last command of a pipeline in the shell itself, and bash does not.
  if (commands.length > 1) return unchanged(merge(scope, after(last)), last.output);
  return prefixes.some(({ type }) => type === "Negation") ? unchanged(after(last)) : last;
}

function condition(node: Syntax.If, scope: Scope, context: Context): Scope {
  const ends: Scope[] = [];
  let rest = scope;
  for (const { clause, then } of [node, ...node.elif]) {
    const tested = walk(clause, rest, context);
    ends.push(after(walk(then, tested.ok, context)));
    rest = tested.failed;
  }
  return ends.reduce(merge, node.else ? after(walk(node.else, rest, context)) : rest);
}

function cases(node: Syntax.Case, scope: Scope, context: Context): Scope {
  const words = [node.word, ...node.items.flatMap(({ pattern }) => pattern)];
  inSyntax("case", scope, context, (call) => words.map((word) => expandText(word, call)));
  // A branch may fall through to the next.
  return node.items.reduce((before, { body }) => merge(before, after(walk(body, before, context))), scope);
}

/** Reads a stretch that `break`, `continue` or `return` may leave early. */
function leavable(context: Context, read: (context: Context) => Scope): Scope {
  const jumps: Scope[] = [];
  const end = read({ ...context, jumps });
  // `break 2` and `return` leave what is outside too.
  context.jumps.push(...jumps);
  context.reader.spend(jumps.length);
  return jumps.reduce(merge, end);
}

/** Reads a loop's round again until another would be read alike. */
function repeat(scope: Scope, context: Context, round: (scope: Scope, context: Context) => Scope): Scope {
  let before = scope;
  for (let rounds = 0; rounds < MAX_LOOP_ROUNDS; rounds++) {
    const start = before;
    before = merge(
      start,
      leavable(context, (inner) => round(start, inner)),
    );
    // A second round sees the links that the first has made.
    if (rounds > 0 && fingerprint(before) === fingerprint(start)) return before;
  }
  throw new RangeError();
}

function forLoop({ name, wordlist, body }: Syntax.For | Syntax.Select, scope: Scope, context: Context): Scope {
  const values = inSyntax("for", scope, context, (call) =>
    wordlist
      ? matchGlobs(
          wordlist.flatMap((word) => expandWord(word, call)),
          call,
        )
      : [UNKNOWN_VALUE],
  );
  return repeat(scope, context, (start, inner) => {
    const ends = values.map((value) => {
      const set = inSyntax("for", start, inner, (call) => assign(call, start, name.value, value));
      return after(walk(body, set, inner));
    });
    return ends.reduce(merge, start);
  });
}

/** Reads `((…))`, which may count a variable up or down. */
function arithmetic(text: string, scope: Scope, context: Context): Scope {
  return inSyntax("((", scope, context, (call) => {
    const [, name, operator, rest = ""] = /^\s*([a-z]\w*)\s*(\+\+|--|[-+*]?=(?!=))(.*)$/s.exec(text) ?? [];
    const read = name ? `${operator === "=" ? "" : name} ${rest}` : text;
    if (!isPlainArithmetic(read, call)) call.addHidden(`${text} ))`);
    return name ? assign(call, scope, name, known(NUMBER)) : scope;
  });
}

function test(node: Syntax.SyntaxNode, call: Call): void {
  const numeric = node.type === "TestBinary" && /^-(eq|ne|[lg][te])$/.test(node.operator);
  if (node.type === "TestUnary" && /^-[vRt]$/.test(node.operator) && !/^\w+$/.test(node.operand.text))
    call.addHidden(node.operator);
  forEachChild(node, (child) => {
    if (child.type !== "Word") call.reader.nested(() => test(child, call));
    else if (node.type === "TestBinary" && node.operator === "=~" && !/[`]|\$[^)|]|[<>=]\(/.test(child.text)) return;
    else if (!isNumeric(expandText(child, call).text) && numeric) call.addHidden(child.text);
  });
}

function callFunction(node: Syntax.Function, args: Value[], scope: Scope, context: Context): Scope {
  const start = { ...withArguments(scope, args), inFunction: true };
  const end = leavable(context, (inner) => after(walk(node.body, start, inner)));
  // What it set may have been local.
  return { ...merge(scope, end), inFunction: scope.inFunction };
}

function step(node: Node, scope: Scope, context: Context): Outcome | Scope {
  switch (node.type) {
    case "Script":
    case "CompoundList":
      return sequence(node.commands, scope, context);
    case "AndOr":
      return chain(node, scope, context);
    case "Pipeline":
      return pipeline(node, scope, context);
    case "Command":
      return readSimpleCommand(node, scope, context, (defined, args, inner) =>
        callFunction(defined, args, inner, { ...context, input: undefined }),
      );
    case "BraceGroup":
      return walk(node.body, scope, context);
    case "Subshell":
    case "Coproc":
      return unchanged(scope, walk(node.body, scope, { ...context, jumps: [] }).output);
    case "Redirected": {
      const input = inSyntax("redirection", scope, context, (call) => {
        redirect(node.redirects, call);
        return call.input;
      });
      // If a redirection fails, the command does not run.
      const { ok, failed } = walk(node.command, scope, { ...context, input });
      return { ok, failed: merge(failed, scope) };
    }
    case "If":
      return condition(node, scope, context);
    case "Case":
      return cases(node, scope, context);
    case "For":
    case "Select":
      return forLoop(node, scope, context);
    case "While":
      return repeat(scope, context, (start, inner) => {
        const tested = after(walk(node.clause, start, inner));
        return merge(tested, after(walk(node.body, tested, inner)));
      });
    case "ArithmeticFor":
      inSyntax("for", scope, context, (call) => call.addHidden("((…))"));
      return repeat(scope, context, (start, inner) => after(walk(node.body, start, inner)));
    case "ArithmeticCommand":
      return arithmetic(node.body, scope, context);
    case "TestCommand":
      inSyntax("[[", scope, context, (call) => test(node.expression, call));
      return scope;
    case "Function":
      // The shell calls some functions by itself, and may keep any for a later command.
      callFunction(node, [], scope, { ...context, input: ANY, jumps: [] });
      if (/^(TRAP|chpwd|zsh|command_not_found)/.test(node.name.value))
        inSyntax(node.name.value, scope, context, (call) => call.addHidden("()"));
      return { ...scope, functions: new Map(scope.functions).set(node.name.value, { node, certain: true }) };
  }
}

export function walk(node: Node, scope: Scope, context: Context): Outcome {
  context.reader.spend(1 + (scope.variables.size + scope.functions.size) / 10);
  const result = context.reader.nested(() => step(node, scope, context));
  return "ok" in result ? result : unchanged(result);
}
