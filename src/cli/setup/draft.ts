import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { replaceFile } from "../../base/replace-file.ts";

const schema = z.record(z.string(), z.record(z.string(), z.string()));

/** What was typed for each channel, kept until the config is saved, since a platform may show a token only once. */
export class Draft {
  readonly path: string;
  #answers: z.infer<typeof schema>;

  constructor(stateDir: string) {
    this.path = join(stateDir, "init-draft.json");
    try {
      this.#answers = schema.parse(JSON.parse(readFileSync(this.path, "utf8")));
    } catch {
      this.#answers = {};
    }
  }

  get lastChannel(): string | undefined {
    return Object.keys(this.#answers).at(-1);
  }

  answer(channel: string, key: string): string | undefined {
    return this.#answers[channel]?.[key];
  }

  note(channel: string, key: string, answer: string): void {
    const { [channel]: own, ...others } = this.#answers;
    this.#store({ ...others, [channel]: { ...own, [key]: answer } });
  }

  forget(channel: string): void {
    const { [channel]: _, ...others } = this.#answers;
    this.#store(others);
  }

  #store(answers: z.infer<typeof schema>): void {
    this.#answers = answers;
    if (this.lastChannel) replaceFile(this.path, JSON.stringify(answers), 0o600);
    else rmSync(this.path, { force: true });
  }
}
