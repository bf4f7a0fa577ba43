import { forEachChild, type ParsedScript, type SyntaxNode } from "unbash";

const READ_WHOLE = /^(Word|Assignment|Redirect|HereString|TestCommand|ArithmeticCommand|Time)$/;
const SYNTAX =
  /\b(if|then|elif|else|fi|for|select|in|while|until|do|done|case|esac|function|coproc)\b|[ \t\n;&|(){}!]/g;

/** Whether the script holds more than its nodes, keywords, operators and comments. The parser can skip text silently. */
export function hasUnreadText(script: ParsedScript, source: string): boolean {
  const read: [number, number][] = [];
  const visit = (node: SyntaxNode): void => {
    if (node.type === "HereDoc") {
      for (const range of [node, node.body, node.closing]) if (range) read.push([range.pos, range.end]);
    } else if (READ_WHOLE.test(node.type)) read.push([node.pos, node.end]);
    else {
      if (node.type === "ArithmeticFor") read.push([node.pos, node.body.pos]);
      forEachChild(node, visit);
    }
  };
  visit(script);

  let rest = "";
  let at = script.pos;
  for (const [pos, end] of read.sort(([one], [other]) => one - other)) {
    rest += `${source.slice(at, Math.max(at, pos))}\0`;
    at = Math.max(at, end);
  }
  rest += source.slice(at, Math.max(at, script.end));
  const bare = rest.replaceAll("\\\n", "").replace(/(^|[ \t\n;&|(])#[^\n]*/g, " ");
  return bare.replace(SYNTAX, "").replaceAll("\0", "") !== "";
}
