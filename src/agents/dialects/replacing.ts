/** Replacing every match can multiply a file's size. */
const MAX_RESULT_LENGTH = 16_000_000;

/** Whether an agent's edit tool makes an exact replacement, with a result that is small enough to predict. */
export function canReplace(text: string, matches: number, to: string, all: boolean): boolean {
  return (matches === 1 || (matches > 1 && all)) && text.length + matches * to.length <= MAX_RESULT_LENGTH;
}
