import { emitKeypressEvents, type Key } from "node:readline";
import type { Readable } from "node:stream";

/** `key` is a typed character, or a name such as `Enter`. */
export type Input = { key: string } | { pasted: string };

const NAMES: Readonly<Record<string, string>> = {
  return: "Enter",
  enter: "Enter",
  escape: "Escape",
  backspace: "Backspace",
  up: "Up",
  down: "Down",
  pageup: "PageUp",
  pagedown: "PageDown",
};

/** These answer nothing, so they may come several at a time, as they do when held down. */
const REPEATABLE = ["Up", "Down", "PageUp", "PageDown", "Backspace", " "];

function nameOf({ name = "", sequence = "", ctrl }: Key): string {
  if (ctrl) return `Ctrl-${name}`;
  return NAMES[name] ?? (/^\P{Cc}$/u.test(sequence) ? sequence : "Other");
}

export const isCharacter = (key: string): boolean => [...key].length === 1;

const textOf = (keys: Key[]): string =>
  keys
    .map(({ sequence = "" }) => (sequence.startsWith("\x1b") ? "" : sequence))
    .join("")
    .replace(/\p{Cc}/gu, " ");

/**
 * Tells keys from pasted text. Most terminals mark a paste. In the others, and where the text itself holds the mark
 * that ends a paste, it is known by several keys arriving in one read.
 */
export function readKeyboard(stream: Readable, onInput: (input: Input) => void): void {
  const arrived: Key[] = [];
  let isPasting = false;

  function flush(): void {
    const keys = arrived.splice(0);
    const names = keys.map(nameOf);
    const mark = keys.findLast(({ name }) => name === "paste-start" || name === "paste-end");
    // Ctrl-C works even if a paste never ends.
    const isTyped = !mark && (!isPasting || names.join() === "Ctrl-c");
    if (mark) isPasting = mark.name === "paste-start";
    if (isTyped && (names.length === 1 || names.every((name) => REPEATABLE.includes(name)))) {
      for (const key of names) onInput({ key });
    } else onInput({ pasted: textOf(keys) });
  }

  emitKeypressEvents(stream);
  stream.on("keypress", (_, key: Key) => arrived.push(key) === 1 && queueMicrotask(flush));
}
