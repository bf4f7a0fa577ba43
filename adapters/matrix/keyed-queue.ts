/** Runs jobs one at a time for each key, in the order given. */
export class KeyedQueue {
  readonly #last = new Map<string, Promise<unknown>>();

  run<T>(key: string, job: () => Promise<T>): Promise<T> {
    const result = (this.#last.get(key) ?? Promise.resolve()).then(job);
    const release = (): void => {
      if (this.#last.get(key) === done) this.#last.delete(key);
    };
    const done = result.then(release, release);
    this.#last.set(key, done);
    return result;
  }
}
