const BUSY = 5;
/** A malformed page, or no database at all. */
const DAMAGE = [11, 26];
/** Too big, a constraint, a wrong type. These mean that the statement is wrong, not that the store is down. */
const REFUSED_VALUE = [18, 19, 20];

const codeOf = (error: unknown): number => ((error as { errcode?: number }).errcode ?? 0) & 0xff;

export const isBusy = (error: unknown): boolean => codeOf(error) === BUSY;
export const isDamage = (error: unknown): boolean => DAMAGE.includes(codeOf(error));
export const isRefusedValue = (error: unknown): boolean => REFUSED_VALUE.includes(codeOf(error));
