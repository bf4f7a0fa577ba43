import { basename, dirname } from "node:path";
import type { Arguments } from "../apply-row.ts";
import type { Call } from "../call.ts";
import { ANY, known, type Value } from "../values.ts";

/** A folder that is copied onto another writes each of its files there, through any link that is in the way. */
function mergeFolders(call: Call, source: string, target: string): void {
  const { disk } = call.reader.places;
  if (disk.kindOf(source) !== "folder" || disk.kindOf(target) !== "folder") return;
  for (const name of disk.namesIn(source)) {
    call.usePath("write", known(`${target}/${name}`));
    call.reader.nested(() => mergeFolders(call, `${source}/${name}`, disk.realPath(`${target}/${name}`) ?? ANY));
  }
}

/** The paths that a source may end up at: the last operand, or a name inside it. */
function targetsOf(call: Call, source: Value, last: Value, intoFolder: boolean): Value[] {
  const { disk } = call.reader.places;
  const inside = { ...last, text: `${last.text}/${basename(source.text)}` };
  const paths = call.locate(last.text);
  if (
    intoFolder ||
    /(^|\/)\.{0,2}$/.test(last.text) ||
    paths.every((path) => path && (disk.isSurelyFolder(path) || call.reader.places.isTemporaryRoot(path)))
  )
    // With a slash after the source, BSD's cp copies the folder's content.
    return source.text.endsWith("/") ? [inside, { ...last, text: `${last.text}/.` }] : [inside];
  return paths.every((path) => path && disk.visible && !disk.changed.has(path) && disk.kindOf(path) !== "folder")
    ? [last]
    : [last, inside];
}

/** cp, mv and ln. */
export function judgeCopy(call: Call, name: string, { given, operands }: Arguments): void {
  const { disk } = call.reader.places;
  const has = (pattern: RegExp): boolean => given.some((flag) => pattern.test(flag.name));
  const folder = given.find((flag) => /^(-t|--target-directory)$/.test(flag.name))?.values[0];
  const last = folder ?? (operands.length > 1 ? operands.at(-1) : known("."));
  const sources = folder || operands.length === 1 ? operands : operands.slice(0, -1);
  const placed: [string | undefined, string | undefined][] = [];

  for (const source of sources) {
    const [from] = call.locate(source.text, false);
    if (name !== "ln") call.usePath(name === "mv" ? "move" : "read", source);
    for (const target of last ? targetsOf(call, source, last, folder !== undefined || sources.length > 1) : []) {
      if (name === "ln") {
        // A link is a way to write to what it leads to.
        const relative = has(/^(-s|--symbolic)$/) && !source.text.startsWith("/");
        call.usePath("write", relative ? { ...source, text: `${dirname(target.text)}/${source.text}` } : source);
      }
      const content = target.text.endsWith("/.");
      call.usePath(name === "cp" || content ? "write" : "move", target);
      if (name === "cp")
        for (const to of call.locate(target.text)) mergeFolders(call, call.locate(source.text)[0] ?? ANY, to ?? ANY);
      if (name === "cp" && !has(/^(-[rRaPd]|--(recursive|archive|no-dereference))$/)) continue;
      const origin =
        name === "ln" || (call.scope.folders.length > 1 && disk.visible && !source.text.startsWith("/")) ? ANY : from;
      for (const to of call.locate(target.text, false)) placed.push([to, origin]);
    }
  }
  for (const [to, from] of placed) if (to) disk.place(to, from ?? ANY);
}
