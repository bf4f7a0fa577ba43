import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { createZstdDecompress } from "node:zlib";

/** A line that holds an image or a large tool result can be several MB long. */
const LONGEST_LINE = 64 * 2 ** 20;

function encodingOf([first, second]: Buffer): string {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  return first === 0xfe && second === 0xff ? "utf-16be" : "utf-8";
}

async function* chunksOf(path: string): AsyncIterable<Buffer> {
  const file = createReadStream(path, { highWaterMark: 2 ** 20 });
  try {
    // An agent may compress its older transcripts. An error in the pipeline also ends the iteration.
    yield* path.endsWith(".zst") ? pipeline(file, createZstdDecompress(), () => {}) : file;
  } catch (error) {
    throw new Error(`Cannot read ${path}: ${(error as Error).message}`);
  }
}

/**
 * Streams a file's lines, with undefined for one that is too long. Node's readline would also break at U+2028, which
 * JSON leaves unescaped.
 */
export async function* linesOf(path: string): AsyncIterable<string | undefined> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let line: string | undefined = "";
  for await (const chunk of chunksOf(path)) {
    decoder ??= new TextDecoder(encodingOf(chunk));
    const pieces = decoder.decode(chunk, { stream: true }).split("\n");
    for (const [index, piece] of pieces.entries()) {
      if (index > 0) {
        yield line;
        line = "";
      }
      line = line === undefined || line.length + piece.length > LONGEST_LINE ? undefined : line + piece;
    }
  }
  yield line;
}
