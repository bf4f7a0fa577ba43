const FENCE = /```(?:[\w+.#-]+\n)?\n*([^\n].*?)\n*```/sy;
const QUOTE = /(?: *> [^\n]*(?:\n *> [^\n]*)*)/y;
const LINE_MARK = / *(#{1,3}|-#|[-*]|\d+\.) +/y;

type Rule = [pattern: RegExp, show: (match: RegExpExecArray, effects: string[]) => string];

const effect =
  (name: string): Rule[1] =>
  ([whole], effects) => {
    effects.push(`${name} ${whole}`);
    return `[${name}]`;
  };
const styled: Rule[1] = (match, effects) => render(match[2], effects, false);

/** In the order in which Discord's client tries them. */
const INLINE: Rule[] = [
  [FENCE, (match) => match[1]],
  [/\\([^\dA-Za-z\s])/y, (match) => match[1]],
  [/(`+)(.*?[^`])\1(?!`)/sy, (match) => match[2].replace(/^ (?= *`)|(?<=` *) $/g, "")],
  [/<t:(\d+)(?::[tTdDfFR])?>/y, (match) => new Date(Number(match[1]) * 1000).toISOString()],
  [/<(?:@[!&]?|#)\d+>|@everyone|@here|<\/[\w -]+:\d+>/y, effect("mention")],
  [/\[[^\]]+\]\([^)]+\)|<[^\s:>]+:\/[^\s>]+>|https?:\/\/[^\s<]+|discord\.gg\/\w+/y, effect("link")],
  [/<a?:\w+:\d+>|:[a-z_]+:/y, effect("emoji")],
  [/\|\|.+?\|\|/sy, effect("spoiler")],
  [/(\*\*|__|~~)((?:\\.|[^\\])+?)\1/sy, styled],
  [/(\*|\b_)(?=\S)((?:\\.|[^\\])+?)\1/sy, styled],
  [/./sy, ([character]) => character],
];

function matchAt(pattern: RegExp, source: string, index: number) {
  pattern.lastIndex = index;
  return pattern.exec(source);
}

function render(source: string, effects: string[], blocks: boolean, quoted = false): string {
  let text = "";
  let index = 0;
  while (index < source.length) {
    if (blocks && (index === 0 || source[index - 1] === "\n")) {
      const quote = !quoted && matchAt(QUOTE, source, index);
      if (quote) {
        text += render(quote[0].replace(/(?<=^|\n) *> /g, ""), effects, true, true);
        index += quote[0].length;
        continue;
      }
      index += matchAt(LINE_MARK, source, index)?.[0].length ?? 0;
    }
    for (const [pattern, show] of INLINE) {
      const match = matchAt(pattern, source, index);
      if (!match) continue;
      text += show(match, effects);
      index += match[0].length;
      break;
    }
  }
  return text;
}

/** What a reader sees of a message's content, and each mention, link or spoiler that works in it. */
export function readMarkdown(content: string) {
  const effects: string[] = [];
  const languages = [...content.matchAll(/^```([\w+.#-]+)\n/gm)].map((match) => match[1]);
  return { text: render(content.trim(), effects, true), effects, languages };
}
