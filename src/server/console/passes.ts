import { hash, randomBytes } from "node:crypto";
import type { Token } from "../../config/config.ts";
import type { Scope } from "../../model/terms.ts";
import { deleteState, getState, listState, putState } from "../../store/state.ts";
import type { Db } from "../../store/tables.ts";
import type { Transaction } from "../../store/transaction.ts";
import type { ServerContext } from "../context.ts";

// A pass is a secret that stands for a token for a while: a sign-in link, or the session that it is traded for.

const SCOPE = "console";
const LINK_MS = 10 * 60_000;
export const SESSION_MS = 7 * 86_400_000;

type Kind = "link" | "session";
type Keeper = Pick<ServerContext, "core" | "tokens">;

/** The stored form. It holds neither the secret nor the token. */
interface Pass {
  grant: string;
  expiresAt: number;
}

export const newSecret = (): string => randomBytes(24).toString("base64url");
const rowOf = (kind: Kind, secret: string): string => `${kind} ${hash("sha256", secret)}`;

/** Differs once the token's name, value or scopes do. */
function grantOf(row: string, { name, token, scopes }: Token): string {
  return hash("sha256", JSON.stringify([row, name, token, scopes.toSorted()]));
}

function holderOf({ core, tokens }: Keeper, row: string, stored: string | undefined): Token | undefined {
  if (stored === undefined) return undefined;
  const { grant, expiresAt }: Pass = JSON.parse(stored);
  return core.store.now() < expiresAt ? tokens().find((token) => grantOf(row, token) === grant) : undefined;
}

async function find(keeper: Keeper, db: Db, row: string): Promise<Token | undefined> {
  return holderOf(keeper, row, await getState(db, SCOPE, row));
}

async function issue(tx: Transaction, row: string, token: Token, lifeMs: number): Promise<number> {
  const pass: Pass = { grant: grantOf(row, token), expiresAt: tx.now + lifeMs };
  await putState(tx.db, SCOPE, row, JSON.stringify(pass));
  return pass.expiresAt;
}

/** Removes each pass that has expired or lost its token, so that putting the token back revives none. */
export async function sweep(keeper: Keeper): Promise<void> {
  const { store } = keeper.core;
  const dead = (await listState(store.db, SCOPE)).filter(({ key, value }) => !holderOf(keeper, key, value));
  if (dead.length === 0) return;
  await store.write(async ({ db }) => {
    for (const { key } of dead) await deleteState(db, SCOPE, key);
  });
}

/** The secret is in the fragment, which a browser sends to nobody. */
export async function mintLink(keeper: Keeper, token: Token, url: string): Promise<{ url: string; expiresAt: string }> {
  const { store, config } = keeper.core;
  const secret = newSecret();
  await sweep(keeper);
  const expiresAt = await store.write((tx) => issue(tx, rowOf("link", secret), token, LINK_MS));
  return { url: `${config.server.publicUrl ?? url}/#/sign-in/${secret}`, expiresAt: new Date(expiresAt).toISOString() };
}

/** The link that `serve` prints: for the first admin token, else the first that may both read and decide. */
export async function firstLink(keeper: Keeper, url: string): Promise<string | undefined> {
  const holding = (...wanted: Scope[]): Token | undefined =>
    keeper.tokens().find(({ scopes }) => wanted.every((scope) => scopes.includes(scope)));
  const token = holding("admin") ?? holding("read", "approvals");
  return token && (await mintLink(keeper, token, url)).url;
}

/** Spends the link, and gives the token that the session then acts as. */
export async function openSession(keeper: Keeper, link: string, session: string): Promise<Token | undefined> {
  const { store } = keeper.core;
  const row = rowOf("link", link);
  // Anyone may try a link, and a wrong one must not cost a write.
  if (!(await find(keeper, store.db, row))) return undefined;
  return store.write(async (tx) => {
    const token = await find(keeper, tx.db, row);
    await deleteState(tx.db, SCOPE, row);
    if (token) await issue(tx, rowOf("session", session), token, SESSION_MS);
    return token;
  });
}

export function findSession(keeper: Keeper, session: string): Promise<Token | undefined> {
  return find(keeper, keeper.core.store.db, rowOf("session", session));
}

export function closeSession({ core }: Keeper, session: string): Promise<void> {
  return core.store.write(({ db }) => deleteState(db, SCOPE, rowOf("session", session)));
}
