import { type Call, show } from "../call.ts";
import { foundUnder } from "../outputs.ts";
import { withFolders } from "../scope.ts";
import { isSecretPath } from "../sensitive.ts";
import { ANY, known, mayBeFlag, type Value } from "../values.ts";

const LEADING_OPTION = /^-([HLPEXdsx]+|O\d)$/;
const TAKES_NOTHING =
  /^([()!,]|-(a|o|and|or|not|true|false|print0?|ls|prune|quit|empty|depth|xdev|mount|follow|daystart|noleaf|nouser|nogroup|readable|writable|executable))$/;
const TAKES_TEXT =
  /^-(i?(name|path|wholename|regex|lname)|x?type|(max|min)depth|[acmB](time|min|newer)|newer\w{0,2}|size|perm|user|group|[ug]id|links|inum|samefile|fstype|regextype|printf|flags)$/;

export function judgeFind(call: Call, args: Value[]): void {
  const ahead = args.toReversed();
  const next = (): string => ahead.at(-1)?.text ?? "-";
  while (LEADING_OPTION.test(next())) ahead.pop();
  const roots: Value[] = [];
  while (!/^(-|[(!]$)/.test(next())) roots.push(...ahead.splice(-1));
  if (roots.length === 0) roots.push(known("."));
  call.add("read");
  for (const word of [...roots.filter(mayBeFlag), ...args.filter(({ splits }) => splits)]) call.addHidden(word.shown);

  const follows = args.some(({ text }) => /^-([A-Z]*L[A-Z]*|follow)$/.test(text));
  const wanted = args.find(
    ({ text }, at) =>
      /^-i?(name|path)$/.test(args[at - 1]?.text ?? "") &&
      !/^(!|-not)$/.test(args[at - 2]?.text ?? "") &&
      isSecretPath(text.replace(/\*$/, "")),
  );
  const under = (from: Value[]): string =>
    (follows ? ANY : foundUnder(call, from)) + (wanted ? `/${wanted.text.replace(/\*$/, "")}` : "");
  call.output = args.some(({ text }) => /^-(printf|ls|exec|ok)/.test(text)) ? undefined : under(roots);

  for (let word = ahead.pop(); word; word = ahead.pop()) {
    const { text } = word;
    if (TAKES_TEXT.test(text)) ahead.pop();
    else if (text === "-delete") call.add("destroy", text);
    else if (/^-f(print[0f]?|ls)$/.test(text)) {
      call.usePath("write", ahead.pop() ?? known(""), `find ${text}`);
      if (text === "-fprintf") ahead.pop();
    } else if (/^-(exec|ok)(dir)?$/.test(text)) {
      const end = ahead.findLastIndex(
        (each, at) => each.text === ";" || (each.text === "+" && ahead[at + 1]?.text === "{}"),
      );
      const many = ahead[end]?.text === "+";
      const command = ahead
        .splice(Math.max(end, 0))
        .slice(end < 0 ? 0 : 1)
        .reverse();
      const scope = text.endsWith("dir") ? withFolders(call.scope, [ANY]) : call.scope;
      for (const root of roots) {
        const words = command.map((each) => ({ ...each, text: each.text.replaceAll("{}", () => under([root])) }));
        call.reader.readArgv(many ? [...words, ...words.slice(-1)] : words, scope);
      }
    } else if (!TAKES_NOTHING.test(text)) call.addHidden(show(word));
  }
}
