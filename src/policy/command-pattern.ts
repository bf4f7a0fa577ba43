// The patterns that people type for commands and tools, such as `git push --force*`. Only `*` is special in a word.

/** Whether the text fits a pattern in which `*` is any text. It never backtracks, so no pattern is slow. */
export function fits(pattern: string, text: string): boolean {
  if (!pattern.includes("*")) return pattern === text;
  const [first = "", ...pieces] = pattern.split("*");
  const last = pieces.pop() ?? "";
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const piece of pieces) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}

/** People paste rules from an agent's own settings, such as `Bash(git diff:*)`. */
export function withoutToolName(pattern: string): string {
  return /^Bash\((.+)\)$/s.exec(pattern)?.[1]?.replace(/:\*$/, " *") ?? pattern;
}

const TOKEN = /(?:'[^']*'|"[^"]*"|\\.|[^\s|;&])+|[|;&]+/gs;
const QUOTED = /'([^']*)'|"([^"]*)"|\\(.)/gs;

/** The words of each command in a pattern. There are several if it has `|`, `;` or `&&`. Quotes work as in a shell. */
export function commandsIn(pattern: string): string[][] {
  if (!/['"\\|;&]/.test(pattern)) return [pattern.trim().split(/\s+/)];
  const commands: string[][] = [[]];
  for (const token of pattern.match(TOKEN) ?? []) {
    if (/^[|;&]/.test(token)) commands.push([]);
    else commands.at(-1)?.push(token.replace(QUOTED, "$1$2$3"));
  }
  return commands.filter((words) => words.length > 0);
}
