import type { Approval } from "./approval.ts";

/** Of the records that go by an id, those that it could mean. More than one means that it is ambiguous. */
export function meantBy(typed: string, found: readonly Approval[]): Approval[] {
  const exact = found.filter(({ id }) => id === typed.toLowerCase());
  const execs = found.filter(({ kind }) => kind === "exec");
  return [exact, execs].find((some) => some.length > 0) ?? [...found];
}
