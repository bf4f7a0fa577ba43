// A link to a request may be opened before signing in, and the sign-in link then in another tab.

const STORED_AS = "countersign-return-to";
const KEPT_MS = 30 * 60_000;

export function rememberRequest(id: string): void {
  localStorage.setItem(STORED_AS, JSON.stringify({ id, until: Date.now() + KEPT_MS }));
}

export function forgetRequest(): void {
  localStorage.removeItem(STORED_AS);
}

/** Where to go after signing in: to the remembered request, or else to the inbox. */
export function returnAddress(): string {
  const { id, until } = JSON.parse(localStorage.getItem(STORED_AS) ?? "{}");
  return until > Date.now() ? `#/history/${id}` : "#/";
}
