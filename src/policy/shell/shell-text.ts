import { type Command, forEachChild, parse, type SyntaxNode } from "unbash";
import { distinctObstacles, type Obstacle, obstacle } from "./obstacle.ts";
import { EXPANSION_OPERATOR, obstacleInQuoted, obstacleInWord } from "./plain-word.ts";
import { readWord, type Word } from "./words.ts";

export interface SimpleCommand {
  words: Word[];
  /** The names that leading assignments set. */
  assigns: string[];
  /** Whether its standard input may come from a pipe or a redirection. */
  stdinRedirected: boolean;
  /** Commands with the same number stand in one top-level `a && b && c`, so each runs only if the last succeeded. */
  chain?: number;
  piped?: boolean;
  name: Command["name"];
}

export interface ShellText {
  /** Every simple command in order, those inside other syntax too. */
  commands: SimpleCommand[];
  /** The syntax that keeps the text from being a plain chain of commands. */
  obstacles: Obstacle[];
  /** False if it is nested too deeply to read to the end. */
  whole: boolean;
}

const REDIRECTION = obstacle("a redirection", "redirection");
/** In nodes. The parser reads the text again for each level of substitution. */
const MAX_DEPTH = 100;

const DESCRIPTIONS: Partial<Record<SyntaxNode["type"], string>> = {
  CommandExpansion: "a command substitution",
  ProcessSubstitution: "a process substitution",
  ArithmeticExpansion: "arithmetic",
  ArithmeticCommand: "arithmetic",
  Assignment: "an assignment",
  Subshell: "a subshell",
  BraceGroup: "a group in braces",
  Function: "a function",
  For: "a loop",
  ArithmeticFor: "a loop",
  While: "a loop",
  Select: "a loop",
  If: "a condition",
  Case: "a condition",
  TestCommand: "a condition",
  Negation: "a negation",
  Time: "the time keyword",
  Coproc: "a background job",
  ExtendedGlob: "an extended glob",
  LocaleString: "a translated string",
};

const syntaxError = (detail: string): Obstacle => obstacle(`a syntax error (${detail})`, "syntax-error");

/** Undefined only for what is known to start nothing and to change nothing. */
function obstacleIn(node: SyntaxNode): Obstacle | undefined {
  switch (node.type) {
    case "Script":
      return node.errors?.length ? syntaxError(`${node.errors[0]?.message.slice(0, 80)}`) : undefined;
    case "Statement":
      return node.background ? obstacle("a background job") : undefined;
    case "Redirect":
    case "HereString":
    case "HereDoc":
      return REDIRECTION;
    case "Pipeline":
      return node.operators.includes("|&") ? REDIRECTION : undefined;
    case "ParameterExpansion":
      // Operators can assign, and can run commands through a subscript or a prompt string.
      return /^\$\{\w+\}$/.test(node.text) ? undefined : obstacle(EXPANSION_OPERATOR);
    case "BraceExpansion":
      // Braces expand first, so {$,}{x@P} becomes an expansion that the parser never saw.
      return /[$`]|\.\./.test(node.text) && !/^\{-?\d+\.\.-?\d+\}$/.test(node.text)
        ? obstacle("an unusual brace expansion")
        : undefined;
    case "Command":
    case "AndOr":
    case "Redirected":
    case "Word":
    case "Literal":
    case "AnsiCQuoted":
    case "SingleQuoted":
    case "DoubleQuoted":
    case "SimpleExpansion":
    case "Glob":
      return undefined;
    default: {
      const description = DESCRIPTIONS[node.type];
      return description ? obstacle(description) : obstacle("unusual syntax", "unknown-syntax");
    }
  }
}

/** Obstacles in a node's own words, which dash or zsh may read differently from bash. */
function obstaclesInWords(node: SyntaxNode): (string | undefined)[] {
  switch (node.type) {
    case "Command":
      return [node.name, ...node.args].map((word) => word && obstacleInWord(word.text));
    case "Redirect":
    case "HereString":
      return [node.target && obstacleInWord(node.target.text)];
    case "HereDoc":
      return [node.delimiter?.quoted ? undefined : obstacleInQuoted(node.body.text)];
    default:
      return [];
  }
}

type Range = Pick<SyntaxNode, "pos" | "end">;

/** The stretches of text that a command's words and redirections take up. */
function rangesOf({ name, args, redirects }: Command): Range[] {
  const documents = redirects.flatMap((each) => (each.type === "HereDoc" ? [each.body, each.closing] : []));
  return [name, ...args, ...redirects, ...documents].filter((range) => range !== undefined);
}

/** Whether more than blanks, operators and comments lie between the ranges. The parser can skip text with no error. */
function hasUnreadText(text: string, read: Range[]): boolean {
  const characters = text.split("");
  for (const { pos, end } of read) characters.fill("\0", pos, end);
  const rest = characters.join("").replace(/(^|[ \t\n;&|])(\\\n)*#[^\n]*|\\\n/g, "");
  return /[^ \t\n;&|]/.test(rest.replaceAll("\0", ""));
}

type Place = Pick<SimpleCommand, "chain" | "piped" | "stdinRedirected">;

function simpleCommand({ name, args, prefix, redirects }: Command, place: Place): SimpleCommand {
  const words = name ? [name, ...args] : [];
  return {
    ...place,
    words: words.map((word) => (word.type === "Word" ? readWord(word) : { value: word.text, literal: false })),
    assigns: prefix.flatMap((each) => (each.type === "Assignment" ? [each.name] : [])),
    stdinRedirected: place.stdinRedirected || redirects.some(({ operator }) => operator.startsWith("<")),
    name,
  };
}

function placeOf(child: SyntaxNode, parent: SyntaxNode, place: Place): Place {
  if (parent.type === "Pipeline")
    return { ...place, piped: true, stdinRedirected: place.stdinRedirected || child !== parent.commands[0] };
  const chained = parent.type === "Statement" || (parent.type === "AndOr" && !parent.operators.includes("||"));
  return chained ? place : { stdinRedirected: place.stdinRedirected || parent.type === "Redirected" };
}

export function readShellText(text: string, stdinRedirected = false): ShellText {
  const commands: SimpleCommand[] = [];
  const obstacles: Obstacle[] = [];
  const read: Range[] = [];
  let inWords: string | undefined;
  let chains = 0;

  // `explained` keeps the insides of a loop or a redirection from being listed as obstacles of their own.
  const visit = (node: SyntaxNode, place: Place, depth: number, explained: boolean): void => {
    if (depth > MAX_DEPTH) throw new RangeError();
    const found = obstacleIn(node);
    if (found && !(explained && found.kind === "unknown-syntax")) obstacles.push(found);
    inWords ??= obstaclesInWords(node).find(Boolean);
    if (node.type === "Command") {
      commands.push(simpleCommand(node, place));
      read.push(...rangesOf(node));
    }
    forEachChild(node, (child) => {
      const next = depth === 0 ? { stdinRedirected, chain: chains++ } : placeOf(child, node, place);
      visit(child, next, depth + 1, explained || found !== undefined);
    });
  };
  try {
    visit(parse(text), { stdinRedirected }, 0, false);
    // Any other obstacle would also trigger these two checks, and is already reported under a more exact name.
    if (obstacles.every(({ kind }) => kind === "redirection")) {
      if (inWords) obstacles.push(obstacle(inWords));
      if (hasUnreadText(text, read)) obstacles.push(syntaxError("text that belongs to no command"));
    }
    return { commands, obstacles: distinctObstacles(obstacles), whole: true };
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return { commands, obstacles: distinctObstacles(obstacles), whole: false };
  }
}
