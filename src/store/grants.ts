import { hash } from "node:crypto";
import type { Grant } from "../model/grant.ts";
import type { Db } from "./tables.ts";

/** What grants are looked up by. */
export type GrantKey = Pick<Grant, "requester" | "agentId" | "scope" | "within">;

const lookupOf = ({ requester, agentId, scope, within }: GrantKey): string =>
  hash("sha256", JSON.stringify([requester, agentId, scope, within]), "base64url");

const select = (db: Db) => db.selectFrom("grants").select("data");

const newestFirst = (rows: { data: string }[]): Grant[] =>
  rows.map(({ data }): Grant => JSON.parse(data)).sort((a, b) => b.createdAt - a.createdAt);

export async function insertGrant(db: Db, grant: Grant): Promise<void> {
  const row = { id: grant.id, lookup: lookupOf(grant), expires_at: grant.expiresAt, data: JSON.stringify(grant) };
  await db.insertInto("grants").values(row).execute();
}

export async function updateGrant(db: Db, grant: Grant): Promise<void> {
  await db
    .updateTable("grants")
    .set({ data: JSON.stringify(grant) })
    .where("id", "=", grant.id)
    .execute();
}

export async function deleteGrant(db: Db, id: string): Promise<void> {
  await db.deleteFrom("grants").where("id", "=", id).execute();
}

/** It may have expired. */
export async function getGrant(db: Db, id: string): Promise<Grant | undefined> {
  return newestFirst(await select(db).where("id", "=", id).execute())[0];
}

/** The grants in force under any of these keys, newest first. */
export async function findGrants(db: Db, keys: GrantKey[], now: number): Promise<Grant[]> {
  if (keys.length === 0) return [];
  const found = newestFirst(await select(db).where("lookup", "in", keys.map(lookupOf)).execute());
  return found.filter(({ expiresAt }) => expiresAt > now);
}

/** Every grant in force, newest first. */
export async function listGrants(db: Db, now: number): Promise<Grant[]> {
  return newestFirst(await select(db).where("expires_at", ">", now).execute());
}

export async function expiredGrants(db: Db, now: number): Promise<Grant[]> {
  return newestFirst(await select(db).where("expires_at", "<=", now).execute());
}
