import { startServe } from "../process.ts";

/** Two real servers on a new database. The first has taken every link before the second starts. */
export async function startReplicas(postgres, config) {
  const url = await postgres.createDatabase();
  const shared = { ...config, store: { url } };
  return { url, holder: await startServe(shared), standby: await startServe(shared) };
}
