import { hash, randomBytes } from "node:crypto";
import type { Token } from "../../config/config.ts";
import type { Scope } from "../../model/terms.ts";
import { deleteState, getState, listState, putState } from "../../store/state.ts";
import type { Db } from "../../store/tables.ts";
import type { Transaction } from "../../store/transaction.ts";
import type { ServerContext } from "../context.ts";

// A credential is a secret that acts as a token for a limited time: a sign-in link, or the session that the link opens.

const SCOPE = "console";
const LINK_MS = 10 * 60_000;
export const SESSION_MS = 7 * 86_400_000;

type Kind = "link" | "session";
type Context = Pick<ServerContext, "core" | "tokens">;

/** The stored form. It holds neither the secret nor the token. */
interface Credential {
  /** The fingerprint of the token that it acts as. */
  grant: string;
  expiresAt: number;
}

export const newSecret = (): string => randomBytes(24).toString("base64url");
const rowKeyOf = (kind: Kind, secret: string): string => `${kind} ${hash("sha256", secret)}`;

/** Changes when the token's name, value or scopes change, which ends the credential. */
function fingerprintOf(row: string, { name, token, scopes }: Token): string {
  return hash("sha256", JSON.stringify([row, name, token, scopes.toSorted()]));
}

function tokenFor({ core, tokens }: Context, row: string, stored: string | undefined): Token | undefined {
  if (stored === undefined) return undefined;
  const { grant, expiresAt }: Credential = JSON.parse(stored);
  return core.store.now() < expiresAt ? tokens().find((token) => fingerprintOf(row, token) === grant) : undefined;
}

async function find(context: Context, db: Db, row: string): Promise<Token | undefined> {
  return tokenFor(context, row, await getState(db, SCOPE, row));
}

async function issue(tx: Transaction, row: string, token: Token, lifeMs: number): Promise<number> {
  const credential: Credential = { grant: fingerprintOf(row, token), expiresAt: tx.now + lifeMs };
  await putState(tx.db, SCOPE, row, JSON.stringify(credential));
  return credential.expiresAt;
}

/** Removes each credential that has expired or whose token has changed. Restoring the token must not restore it. */
export async function removeInvalid(context: Context): Promise<void> {
  const { store } = context.core;
  const invalid = (await listState(store.db, SCOPE)).filter(({ key, value }) => !tokenFor(context, key, value));
  if (invalid.length === 0) return;
  await store.write(async ({ db }) => {
    for (const { key } of invalid) await deleteState(db, SCOPE, key);
  });
}

/** The secret is in the fragment, which a browser does not send to the server or a proxy. */
export async function createLink(
  context: Context,
  token: Token,
  url: string,
): Promise<{ url: string; expiresAt: string }> {
  const { store, config } = context.core;
  const secret = newSecret();
  await removeInvalid(context);
  const expiresAt = await store.write((tx) => issue(tx, rowKeyOf("link", secret), token, LINK_MS));
  return { url: `${config.server.publicUrl ?? url}/#/sign-in/${secret}`, expiresAt: new Date(expiresAt).toISOString() };
}

/** The link that `serve` prints: for the first admin token, else the first that may both read and decide. */
export async function firstLink(context: Context, url: string): Promise<string | undefined> {
  const holding = (...wanted: Scope[]): Token | undefined =>
    context.tokens().find(({ scopes }) => wanted.every((scope) => scopes.includes(scope)));
  const token = holding("admin") ?? holding("read", "approvals");
  return token && (await createLink(context, token, url)).url;
}

/** Uses up the link, and returns the token that the session then acts as. */
export async function openSession(context: Context, link: string, session: string): Promise<Token | undefined> {
  const { store } = context.core;
  const row = rowKeyOf("link", link);
  // Anyone may try a link, and a wrong one must not cost a write.
  if (!(await find(context, store.db, row))) return undefined;
  return store.write(async (tx) => {
    const token = await find(context, tx.db, row);
    await deleteState(tx.db, SCOPE, row);
    if (token) await issue(tx, rowKeyOf("session", session), token, SESSION_MS);
    return token;
  });
}

export function findSession(context: Context, session: string): Promise<Token | undefined> {
  return find(context, context.core.store.db, rowKeyOf("session", session));
}

export function closeSession({ core }: Context, session: string): Promise<void> {
  return core.store.write(({ db }) => deleteState(db, SCOPE, rowKeyOf("session", session)));
}
