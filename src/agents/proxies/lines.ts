export const MAX_LINE_MIB = 64;
const NEWLINE = 0x0a;

/** Gives each line with its line end. One past the limit is given as undefined, at once, and the rest of it is skipped. */
export async function* linesOf(
  chunks: AsyncIterable<Buffer>,
  maxBytes: number = MAX_LINE_MIB * 2 ** 20,
): AsyncGenerator<Buffer | undefined> {
  let pieces: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of chunks) {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(NEWLINE, start) + 1 || chunk.length;
      const wasWithin = bytes <= maxBytes;
      bytes += end - start;
      if (bytes <= maxBytes) pieces.push(chunk.subarray(start, end));
      else if (wasWithin) {
        pieces = [];
        yield undefined;
      }
      if (chunk[end - 1] === NEWLINE) {
        if (pieces.length > 0) yield Buffer.concat(pieces);
        pieces = [];
        bytes = 0;
      }
      start = end;
    }
  }
  if (pieces.length > 0) yield Buffer.concat([...pieces, Buffer.of(NEWLINE)]);
}
