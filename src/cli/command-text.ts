function quote(word: string, index: number): string {
  // A first word with `=` in it would read as an assignment.
  const isPlain = (index === 0 ? /^[\w@%+:,./-]+$/ : /^[\w@%+=:,./-]+$/).test(word);
  return isPlain ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** One word is shell text. Several are an exact argv, which is quoted so that it reads as it would run. */
export function commandText(words: string[]): string {
  return words.length === 1 ? (words[0] ?? "") : words.map(quote).join(" ");
}
