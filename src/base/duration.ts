const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const TERM = /(\d+(?:\.\d+)?) *(ms|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?) */giy;

/** `90s`, `5m`, `1h30m` or `2 days` in milliseconds. A bare number has no unit, so it is not a duration. */
export function parseDuration(text: string): number | undefined {
  const trimmed = text.trim().toLowerCase();
  let ms = 0;
  let read = 0;
  for (const [term, amount, unit = ""] of trimmed.matchAll(TERM)) {
    ms += Number(amount) * (UNIT_MS[unit] ?? UNIT_MS[unit.charAt(0)] ?? Number.NaN);
    read += term.length;
  }
  return read === trimmed.length && ms >= 1 ? Math.round(ms) : undefined;
}

/** The two largest units, such as `4m 59s`. */
export function formatDuration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  const terms: [number, string][] = [
    [Math.floor(seconds / 86_400), "d"],
    [Math.floor(seconds / 3600) % 24, "h"],
    [Math.floor(seconds / 60) % 60, "m"],
    [seconds % 60, "s"],
  ];
  const first = terms.findIndex(([amount]) => amount > 0);
  if (first < 0) return "0s";
  return terms
    .slice(first, first + 2)
    .filter(([amount]) => amount > 0)
    .map((term) => term.join(""))
    .join(" ");
}
