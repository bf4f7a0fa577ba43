/** Starts each further row of a long line, so that no text can be placed where it passes for a line of ours. */
const CONTINUED = "  ┆ ";

/** Terminals disagree on the width of all but ASCII. Counting too much wastes room, and too little would hide text. */
const cellsOf = (character: string): number => (character < "\x7f" ? 1 : 2);

/** Breaks escaped text into rows that fit. It drops nothing, and breaks after a space where one is near. */
export function wrap(text: string, columns: number, continued = CONTINUED): string[] {
  const rows: string[] = [];
  for (const line of text.replaceAll("\t", "    ").split("\n")) {
    let [start, prefix] = [0, ""];
    do {
      const end = breakAt(line, start, columns - prefix.length - (prefix ? 1 : 0));
      rows.push(prefix + line.slice(start, end));
      [start, prefix] = [end, continued];
    } while (start < line.length);
  }
  return rows;
}

function breakAt(line: string, start: number, room: number): number {
  const fitting = startOf(line.slice(start, start + room + 1), room);
  const afterSpace = fitting.lastIndexOf(" ") + 1;
  const isWhole = start + fitting.length === line.length;
  return start + (!isWhole && afterSpace > fitting.length / 2 ? afterSpace : fitting.length);
}

function startOf(line: string, room: number): string {
  let [cells, length] = [0, 0];
  for (const character of line) {
    cells += cellsOf(character);
    if (cells > room) break;
    length += character.length;
  }
  return line.slice(0, length);
}

/** Cuts a line to one row. Never use it on the text that an approver is asked to allow. */
export function fit(line: string, columns: number): string {
  return startOf(line, columns) === line ? line : `${startOf(line, columns - 2)}…`;
}
