/** The work's result, or undefined once `ms` have passed. The work itself goes on. */
export function within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  const late = Promise.withResolvers<undefined>();
  const timer = setTimeout(() => late.resolve(undefined), ms).unref();
  return Promise.race([work, late.promise]).finally(() => clearTimeout(timer));
}
