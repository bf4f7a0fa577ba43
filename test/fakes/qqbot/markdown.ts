// Reads a message as CommonMark, with the tags from "文本交互" in Tencent's docs. Those docs do not say that code
// disarms a tag, so here it does not.

const TAGS = /<qqbot-[\w-]+[^>]*>|<@!?[\dA-F]{32}>/gi;
const ACTIVE = /https?:\/\/[^\s>]+|www\.\S+|@everyone|<[@#][^>]*>|<emoji:\d+>|\]\(/g;
const INLINE = /\\([!-/:-@[-`{-~])|(?<!`)(`+)(?!`)(.+?)(?<!`)\2(?!`)|<(https?:[^\s>]+)>|\*\*|[*_~]|[^\\`<*_~]+|./gs;

function readLine(line: string, effects: string[]): string {
  let [shown, prose] = ["", ""];
  if (/^\s*(#{1,6}|>|[-+]|\d+\.)\s/.test(line)) effects.push(`block markup in ${line}`);
  for (const [piece, escaped, , code, link] of line.replace(/ +$/, "").matchAll(INLINE)) {
    if (code !== undefined) shown += /^ .*[^ ].* $/s.test(code) ? code.slice(1, -1) : code;
    else if (link) {
      shown += link;
      effects.push(link);
    } else if (escaped) shown += escaped;
    else if (!/^[*_~]+$/.test(piece)) shown += piece;
    prose += code === undefined && !link && !escaped ? piece : " ";
  }
  effects.push(...(prose.match(ACTIVE) ?? []));
  return shown;
}

export function readMarkdown(content: string): { text: string; effects: string[] } {
  const effects: string[] = [...(content.match(TAGS) ?? [])];
  const lines: string[] = [];
  let fence: string | undefined;
  let joins = false;
  for (const line of content.split("\n")) {
    const opening = fence ? undefined : /^ {0,3}(`{3,}(?=[^`]*$)|~{3,})/.exec(line)?.[1];
    if (opening) fence = opening;
    else if (fence && new RegExp(`^ {0,3}${fence}+ *$`).test(line)) fence = undefined;
    else if (fence) lines.push(line);
    else {
      lines.push((joins ? `${lines.pop()} ` : "") + readLine(line, effects));
      // A single line ending is only a space.
      joins = line !== "" && !line.endsWith("  ");
      continue;
    }
    joins = false;
  }
  return { text: lines.join("\n"), effects };
}
