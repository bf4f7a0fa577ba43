import type { Arguments } from "../apply-row.ts";
import { type Call, show } from "../call.ts";

/** `git checkout NAME` discards changes if NAME is a path. The row guesses that from the text, and this asks the disk. */
export function judgeCheckout(call: Call, { given, operands: [name] }: Arguments): void {
  if (!name || given.some((flag) => /^(-[bt]|--(orphan|detach|track))$/.test(flag.name))) return;
  const { disk } = call.reader.places;
  const exists = call.locate(name.text, false).some((path) => path && (disk.kindOf(path) || disk.changed.has(path)));
  // No branch has one of these in its name, but a pattern for paths may.
  if (exists || /[*?[\s]/.test(name.text)) call.add("destroy", show(name));
}
