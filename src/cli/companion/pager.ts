import { wrap } from "./wrap.ts";

/** Shows a text one screenful at a time, and knows whether every row of it has been on the screen. */
export class Pager {
  readonly text: string;
  #rows: string[] = [];
  #columns = 0;
  #height = 0;
  #top = 0;
  /** How many rows have been shown, with no gap from the first. */
  #seen = 0;
  #isRead = false;

  constructor(text: string) {
    this.text = text;
  }

  get isRead(): boolean {
    return this.#isRead;
  }

  /** Empty if all of it fits. */
  get position(): string {
    const { length } = this.#rows;
    return length > this.#height ? `lines ${this.#top + 1}-${this.#top + this.#height} of ${length}` : "";
  }

  /** Pages overlap by a row. Turning never passes a row that was not shown. */
  turn(pages: 1 | -1): void {
    this.#top = Math.max(0, Math.min(this.#top + pages * (this.#height - 1), this.#seen));
  }

  /** The rows to draw. They count as seen. */
  show(columns: number, height: number): string[] {
    if (columns !== this.#columns) [this.#rows, this.#top, this.#seen] = [wrap(this.text, columns), 0, 0];
    [this.#columns, this.#height] = [columns, height];
    this.#top = Math.max(0, Math.min(this.#top, this.#rows.length - height));
    this.#seen = Math.max(this.#seen, Math.min(this.#top + height, this.#rows.length));
    this.#isRead ||= this.#seen === this.#rows.length;
    return this.#rows.slice(this.#top, this.#top + height);
  }
}
